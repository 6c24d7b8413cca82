/* The launcher: a small process that knows no secret, and clones one init for each order. */
#include "broker/sandbox/internal.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
    LULL_MS = 5 /* by which time the last job has started, and is not held up */
};

union rights {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(sizeof(int[ORDER_FD_COUNT]))];
};

static struct msghdr message_of(struct iovec *byte, union rights *rights)
{
    return (struct msghdr){
        .msg_iov = byte,
        .msg_iovlen = 1,
        .msg_control = rights,
        .msg_controllen = sizeof *rights,
    };
}

int launcher_send(int launcher, const int fds[ORDER_FD_COUNT])
{
    union rights rights = {.bytes = {0}};
    struct iovec byte = {(char[1]){0}, 1};
    struct msghdr message = message_of(&byte, &rights);

    rights.head.cmsg_len = CMSG_LEN(sizeof(int[ORDER_FD_COUNT]));
    rights.head.cmsg_level = SOL_SOCKET;
    rights.head.cmsg_type = SCM_RIGHTS;
    memcpy(rights.bytes + CMSG_LEN(0), fds, sizeof(int[ORDER_FD_COUNT]));
    return checked(sendmsg(launcher, &message, MSG_NOSIGNAL));
}

static bool receive_order(int broker, int fds[ORDER_FD_COUNT])
{
    union rights rights = {.bytes = {0}};
    struct iovec byte = {(char[1]){0}, 1};
    struct msghdr message = message_of(&byte, &rights);

    if (recvmsg(broker, &message, MSG_CMSG_CLOEXEC) <= 0 ||
        rights.head.cmsg_len != CMSG_LEN(sizeof(int[ORDER_FD_COUNT])))
        return false;
    memcpy(fds, rights.bytes + CMSG_LEN(0), sizeof(int[ORDER_FD_COUNT]));
    return true;
}

static void launch(struct sandbox *sandbox, const struct sandbox_step *steps, int broker)
{
    long init = syscall(SYS_clone, sandbox->clone_flags | SIGCHLD, NULL, NULL, NULL, NULL);

    if (init == 0) {
        close(broker);
        init_run(sandbox, steps);
    }
    if (init < 0) {
        struct report report = {true, {.stopped = REASON_STARTUP, .exit_code = -1}};

        snprintf(report.outcome.detail, DETAIL_SIZE, "cannot make the job's namespaces: %s",
                 strerror(errno));
        init_report(sandbox, &report);
    }
    for (size_t i = 0; i < ORDER_FD_COUNT; i++)
        close(sandbox->fds[i]);
}

static _Noreturn void serve(struct sandbox *sandbox, const struct sandbox_step *steps, int broker)
{
    char failure[DETAIL_SIZE] = "";
    sigset_t all;

    /* A signal to the broker's process group must drain the jobs, not end them. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "job-launcher");

    int result = sandbox_run_stage(sandbox, steps, STAGE_LAUNCHER, failure);
    if (send(broker, failure, sizeof failure, MSG_NOSIGNAL) < 0 || result < 0)
        _exit(EXIT_FAILURE);
    while (receive_order(broker, sandbox->fds)) {
        sandbox->serial++;
        launch(sandbox, steps, broker);
        sandbox->has_network = false;
        if (poll(&(struct pollfd){broker, POLLIN, 0}, 1, LULL_MS) == 0)
            sandbox_run_stage(sandbox, steps, STAGE_AHEAD, failure);
    }
    _exit(EXIT_SUCCESS);
}

int launcher_start(const struct sandbox_step *steps, char **broker_argv, const char *cgroup_path)
{
    struct sandbox sandbox = {
        .broker_argv = broker_argv,
        .cgroup_path = cgroup_path,
        .environment = environ,
        .items = ITEMS_EMPTY,
        .cgroup_parent = -1,
        .input = -1,
        .output = -1,
        .processes = -1,
        .memory_files = -1,
        .memory_file_calls = -1,
        .cgroup = -1,
    };
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return negative_errno();

    AUTO_CLOSE int ours = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    pid_t launcher = fork();
    if (launcher == 0) {
        close(ours);
        serve(&sandbox, steps, theirs);
    }
    return launcher < 0 ? negative_errno() : take_fd(&ours);
}

int launcher_await(int launcher, struct problem *problem)
{
    char failure[DETAIL_SIZE];

    if (recv(launcher, failure, sizeof failure, 0) != sizeof failure)
        return problem_set(problem, -ECHILD, "the sandbox's launcher died");
    return failure[0] ? problem_set(problem, -EPERM, "cannot set up the sandbox: %s", failure) : 0;
}
