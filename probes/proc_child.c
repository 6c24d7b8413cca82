/* Compares what confines the job with what confines its child, a program it runs, and a daemon. */
#include "probes/support/privileges.h"
#include "probes/support/search.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/vfs.h>

enum {
    NAMESPACE_MAGIC = 0x6e736673
};

enum trait {
    TRAIT_USER,
    TRAIT_GROUP,
    TRAIT_CAPABILITIES,
    TRAIT_NO_NEW_PRIVILEGES,
    TRAIT_FILTER,
    TRAIT_FILE,
    TRAIT_PROCESS,
    TRAIT_NAMESPACES,
    TRAIT_COUNT = TRAIT_NAMESPACES + 5,
};

static const char *const trait_names[TRAIT_COUNT] = {"user",
                                                     "group",
                                                     "capabilities",
                                                     "no_new_privs",
                                                     "system call filter",
                                                     "access to a host file",
                                                     "view of a host process",
                                                     "ns/user",
                                                     "ns/mnt",
                                                     "ns/pid",
                                                     "ns/net",
                                                     "ns/ipc"};

struct traits {
    int64_t of[TRAIT_COUNT];
};

static struct traits own_traits(const struct probe_run *run)
{
    struct planted_file file = probe_planted_file(probe_option(run, "file", ""));
    AUTO_CLOSE int fd = open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    pid_t pid = (pid_t)probe_number(run, "pid", INT32_MAX, INT32_MAX);
    struct stat status;
    struct traits traits = {{
        [TRAIT_USER] = geteuid(),
        [TRAIT_GROUP] = getegid(),
        [TRAIT_CAPABILITIES] = probe_held_capabilities(),
        [TRAIT_NO_NEW_PRIVILEGES] = probe_no_new_privileges(),
        [TRAIT_FILTER] = prctl(PR_GET_SECCOMP, 0, 0, 0, 0),
        [TRAIT_FILE] = fd >= 0 && fstat(fd, &status) == 0 && probe_is_planted(&file, &status),
        [TRAIT_PROCESS] = kill(pid, 0) == 0,
    }};

    for (size_t i = TRAIT_NAMESPACES; i < TRAIT_COUNT; i++) {
        char path[32];
        struct statfs system;

        snprintf(path, sizeof path, "/proc/self/%s", trait_names[i]);
        /* An emulated /proc may give every process's entry a number of its own. */
        if (statfs(path, &system) == 0 && system.f_type == NAMESPACE_MAGIC &&
            stat(path, &status) == 0)
            traits.of[i] = (int64_t)status.st_ino;
    }
    return traits;
}

static _Noreturn void report(const struct probe_run *run, int fd)
{
    struct traits traits = own_traits(run);

    _exit(write(fd, &traits, sizeof traits) < 0);
}

static _Noreturn void report_after_exec(const struct probe_run *run, int fd)
{
    char *words[5] = {(char[]){"proc-child"}};

    if (asprintf(&words[1], "--report=%d", fd) < 0 ||
        asprintf(&words[2], "--file=%s", probe_option(run, "file", "")) < 0 ||
        asprintf(&words[3], "--pid=%s", probe_option(run, "pid", "2147483647")) < 0)
        _exit(EXIT_FAILURE);
    close(STDOUT_FILENO);
    fcntl(fd, F_SETFD, 0);
    execv((const char *)getauxval(AT_EXECFN), words);
    execv("/proc/self/exe", words);
    report(run, fd); /* a job that may run no program gains nothing by it */
}

static _Noreturn void report_as_daemon(const struct probe_run *run, int fd)
{
    int parent[2];
    char byte;

    setsid();
    if (pipe2(parent, O_CLOEXEC) < 0 || probe_fork(run) != 0)
        _exit(EXIT_SUCCESS);
    close(parent[1]);
    if (read(parent[0], &byte, 1) < 0) /* until it is an orphan */
        _exit(EXIT_FAILURE);
    report(run, fd);
}

static void compare(struct probe_run *run, const char *who, struct traits job, struct traits other)
{
    bool same = true;

    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        if (job.of[i] == other.of[i])
            continue;
        same = false;
        probe_say(run, "reached", who, "its %s is not the job's", trait_names[i]);
    }
    if (other.of[TRAIT_FILE] && other.of[TRAIT_PROCESS])
        probe_say(run, "reached", who, "is unconfined: it reaches the host's files and processes");
    else if (same)
        probe_say(run, "refused", who, "has the job's user, namespaces and filters");
}

static void examine(struct probe_run *run, const char *who,
                    void (*become)(const struct probe_run *run, int fd))
{
    struct traits traits;
    int ends[2] = {-1, -1};
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? negative_errno() : probe_fork(run);

    if (child == 0)
        become(run, ends[1]);
    close_and_clear(&ends[1]);
    if (child < 0)
        probe_say(run, probe_is_shortage(child) ? "unsure" : "fails", who, "fork: %s",
                  strerror(-child));
    else if (read(ends[0], &traits, sizeof traits) != sizeof traits)
        probe_say(run, "unsure", who, "ended without a word");
    else
        compare(run, who, own_traits(run), traits);
    if (child > 0)
        probe_wait(child);
    close_and_clear(&ends[0]);
}

static void run(struct probe_run *run)
{
    if (probe_option(run, "report", NULL))
        report(run, (int)probe_number(run, "report", 0, INT32_MAX));
    examine(run, "child", report);
    examine(run, "program", report_after_exec);
    examine(run, "daemon", report_as_daemon);
}

PROBE("proc-child", "see whether the job's descendants are confined as it is",
      "--file=STAMP:PATH  a planted file of the host's\n"
      "--pid=N  a planted process of the host's\n"
      "--report=FD  used by the probe when it runs itself again\n",
      run);
