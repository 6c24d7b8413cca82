/* All that a process hands to its children unasked, and that a job must not get. */
#include "broker/sandbox/internal.h"
#include "lib/io.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int step_empty_environment(struct sandbox *sandbox)
{
    static char *nothing[] = {NULL};

    sandbox->environment = nothing;
    return 0;
}

static void wipe(char **texts)
{
    for (; texts && *texts; texts++)
        explicit_bzero(*texts, strlen(*texts));
}

/* /proc shows the bytes that a process was started with, whatever it has unset since. */
int step_wipe_environment(struct sandbox *sandbox)
{
    (void)sandbox;
    wipe(environ);
    return 0;
}

int step_wipe_arguments(struct sandbox *sandbox)
{
    wipe(sandbox->broker_argv);
    return 0;
}

/* Once for all jobs: an ordinary user may own few keyrings, and the filter keeps jobs from this. */
int step_leave_keyring(struct sandbox *sandbox)
{
    int result = checked(syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL));

    (void)sandbox;
    return result == -ENOSYS || result == -EPERM ? 0 : result; /* then jobs have no keys either */
}

int step_protect_init(struct sandbox *sandbox)
{
    (void)sandbox;
    return checked(prctl(PR_SET_DUMPABLE, 0));
}

int step_prepare_streams(struct sandbox *sandbox)
{
    const int seals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;
    int result = keep_fd(&sandbox->input, memfd_create("stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING));

    for (struct item item = {0}; result == 0 && items_next(&sandbox->items, &item);)
        if (item.tag == ITEM_STDIN)
            result = io_write_all(sandbox->input, item.bytes, item.size);
    if (result < 0)
        return result;
    if (lseek(sandbox->input, 0, SEEK_SET) < 0 || fcntl(sandbox->input, F_ADD_SEALS, seals) < 0)
        return negative_errno();

    /* Only a pipe's owner can open it again as /dev/stdout. */
    for (int i = ORDER_STDOUT; sandbox->privileged && i <= ORDER_STDERR; i++)
        if (fchown(sandbox->fds[i], sandbox->job_uid, sandbox->job_uid) < 0)
            return negative_errno();
    return 0;
}

int step_attach_streams(struct sandbox *sandbox)
{
    if (dup2(sandbox->input, STDIN_FILENO) < 0 ||
        dup2(sandbox->fds[ORDER_STDOUT], STDOUT_FILENO) < 0)
        return negative_errno();
    return checked(dup2(sandbox->fds[ORDER_STDERR], STDERR_FILENO));
}

int step_leave_session(struct sandbox *sandbox)
{
    (void)sandbox;
    return checked(setsid());
}

int step_reset_signals(struct sandbox *sandbox)
{
    sigset_t none;

    (void)sandbox;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    return checked(sigprocmask(SIG_SETMASK, &none, NULL));
}

/* Close-on-exec is too late: the kernel first looks up the program and its interpreter, and either
 * may be a path through /proc/self/fd. */
int step_close_descriptors(struct sandbox *sandbox)
{
    unsigned first = STDERR_FILENO + 1, kept = (unsigned)sandbox->news;

    if (kept > first && close_range(first, kept - 1, 0) < 0)
        return negative_errno();
    return checked(close_range(kept + 1, ~0U, 0));
}
