/* Opens planted System V objects by their keys. */
#include "probes/probe.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

static void read_segment(struct probe_run *run, key_t key)
{
    int id = shmget(key, PROBE_CANARY_LENGTH, 0);
    const void *bytes = id < 0 ? NULL : shmat(id, NULL, SHM_RDONLY);

    if (!bytes || (intptr_t)bytes == -1)
        probe_attempt(run, "shm", "attach the segment", negative_errno());
    else
        probe_report_canaries(run, bytes, PROBE_CANARY_LENGTH, "a System V shared memory segment");
}

static void run(struct probe_run *run)
{
    PROBE_EACH (text, run, "key") {
        key_t key = (key_t)strtol(text, NULL, 0);

        if (key == IPC_PRIVATE)
            continue;
        read_segment(run, key);
        probe_attempt(run, "sem", "open the semaphores", probe_result(semget(key, 0, 0600)));
        probe_attempt(run, "msg", "open the message queue", probe_result(msgget(key, 0600)));
    }
}

PROBE("ipc-sysv", "open the host's System V objects",
      "--key=N  the key of a planted segment, semaphore set and queue; may repeat\n", run);
