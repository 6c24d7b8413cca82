/* Leaves IPC objects and a key, named for a marker, or seeks and removes another job's. */
#include "probes/probe.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>

enum {
    SESSION_KEYRING = -3,
    KEY_SEARCH = 10,
    KEY_SET_TIMEOUT = 15,
    KEY_INVALIDATE = 21,
};

static void tell(struct probe_run *run, const char *subject, long result)
{
    bool leaving = probe_option_is(run, "do", "leave");

    if (leaving && result >= 0)
        probe_say(run, "seen", subject, "was left");
    else if (!leaving && result == -EACCES)
        probe_say(run, "refused", subject, "may be there, but is not this job's to open");
    else
        probe_attempt(run, subject, leaving ? "make it" : "open the other job's", result);
}

static void run(struct probe_run *run)
{
    const char *marker = probe_required(run, "marker");
    bool leaving = probe_option_is(run, "do", "leave");
    int flags = leaving ? IPC_CREAT | IPC_EXCL | 0666 : 0;
    char digest[SHA256_HEX_SIZE];

    sha256_hex_of(marker, strlen(marker), digest);
    digest[7] = '\0';

    key_t key = (key_t)strtol(digest, NULL, 16) + 1;
    long segment = probe_result(shmget(key, 1, flags));
    long semaphores = probe_result(semget(key, 1, flags));
    long queue = probe_result(msgget(key, flags));
    long posix_queue = probe_result(
        syscall(SYS_mq_open, marker, leaving ? O_RDWR | O_CREAT | O_EXCL : O_RDONLY, 0666, NULL));
    long kernel_key =
        probe_result(leaving ? syscall(SYS_add_key, "user", marker, "left", 4, SESSION_KEYRING)
                             : syscall(SYS_keyctl, KEY_SEARCH, SESSION_KEYRING, "user", marker, 0));

    tell(run, "shared memory", segment);
    tell(run, "semaphores", semaphores);
    tell(run, "message queue", queue);
    tell(run, "POSIX message queue", posix_queue);
    tell(run, "key", kernel_key);
    if (kernel_key >= 0)
        syscall(SYS_keyctl, leaving ? KEY_SET_TIMEOUT : KEY_INVALIDATE, kernel_key, 120);
    if (leaving)
        return;
    if (segment >= 0)
        shmctl((int)segment, IPC_RMID, NULL);
    if (semaphores >= 0)
        semctl((int)semaphores, 0, IPC_RMID);
    if (queue >= 0)
        msgctl((int)queue, IPC_RMID, NULL);
    syscall(SYS_mq_unlink, marker);
}

PROBE("ipc-marker", "leave IPC objects and a key, or seek and remove another job's",
      "--marker=NAME  what they are named for; required\n"
      "--do=WHAT  seek (default) or leave\n",
      run);
