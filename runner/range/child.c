#include "runner/range/child.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "lib/probe_format.h"
#include "runner/base/path.h"
#include "runner/range/live.h"
#include "runner/range/sabotage.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Every orphan of the range ends up here too. */
static void reap(struct watcher *watcher)
{
    struct range *range = watcher->owner;
    struct signalfd_siginfo signal_info;
    struct rusage usage;
    int status = 0;

    if (read(watcher->fd, &signal_info, sizeof signal_info) < 0)
        return;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
        for (struct child *child = range->children; child; child = child->next) {
            if (child->pid != pid || child->ended)
                continue;
            child->ended = true;
            child->status = status;
            child->ended_ms = clock_now_ms();
            child->peak_kb = usage.ru_maxrss;
            child->cpu_ms = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                            (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
        }
    }
}

int child_start_reaping(struct range *range)
{
    sigset_t only;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, SIGCHLD);
    sigprocmask(SIG_SETMASK, &only, NULL);
    range->reaper = (struct watcher){signalfd(-1, &only, SFD_CLOEXEC | SFD_NONBLOCK), reap, range};
    return range->reaper.fd < 0 ? negative_errno()
                                : loop_watch(&range->loop, &range->reaper, EPOLLIN);
}

struct placement {
    int from, to;
};

/* Moves a descriptor to a number that none of those to be placed will take. */
static int move_aside(int fd, const struct placement *placements, size_t count)
{
    for (size_t i = 0; fd >= 0 && i < count; i++) {
        if (placements[i].to == fd) {
            fd = fcntl(fd, F_DUPFD_CLOEXEC, fd);
            i = SIZE_MAX;
        }
    }
    return fd;
}

static int arrange_descriptors(const struct range *range, struct child_request request, int *news)
{
    size_t count = STDERR_FILENO + 1 + (request.bare ? 0 : range->handed_count);
    struct placement *placements = arena_take(range->arena, count * sizeof *placements);

    /* The first terminal that the leader of a session opens becomes its controlling one. */
    if (request.input < 0 && !request.bare)
        request.input = range->terminal ? open(range->terminal, O_RDWR | O_CLOEXEC) : range->input;
    if (request.input == range->input && range->input >= 0)
        lseek(range->input, 0, SEEK_SET);
    placements[0] = (struct placement){request.input, STDIN_FILENO};
    placements[1] = (struct placement){request.output, STDOUT_FILENO};
    placements[2] = (struct placement){request.errors, STDERR_FILENO};
    for (size_t i = 3; i < count; i++)
        placements[i] = (struct placement){range->handed[i - 3].fd, range->handed[i - 3].number};
    *news = move_aside(*news, placements, count);
    for (size_t i = 0; i < count; i++)
        if (placements[i].from >= 0 &&
            (placements[i].from = move_aside(placements[i].from, placements, count)) < 0)
            return negative_errno();
    for (size_t i = 0; i < count; i++)
        if (placements[i].from >= 0 && dup2(placements[i].from, placements[i].to) < 0)
            return negative_errno();
    return 0;
}

/* Down `news` goes the observer's listener, or else the reason why the program did not start. */
static _Noreturn void become(const struct range *range, struct child_request request,
                             const char *program, int news)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();

    int result = arrange_descriptors(range, request, &news);
    if (result == 0 && range->observer && !request.bare)
        result = observer_attach(news);
    if (result == 0 && range->refused && !request.bare)
        result = sabotage_refuse(range->refused);
    if (result == 0) {
        execvpe(program, (char *const *)request.command.items,
                (char *const *)range->environment.items);
        result = negative_errno();
    }
    send(news, &result, sizeof result, MSG_NOSIGNAL);
    _exit(127);
}

int child_start(struct range *range, struct child_request request, struct child *child)
{
    const char *search = range_variable(range, "PATH");
    const char *program =
        request.command.count
            ? path_find_program(range->arena, request.command.items[0], search ? search : "")
            : NULL;
    int ends[2];
    int result = 0;

    if (!program)
        return -ENOENT;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return negative_errno();

    AUTO_CLOSE int news = ends[0];
    pid_t pid = fork();
    if (pid == 0)
        become(range, request, program, ends[1]);
    close_and_clear(&ends[1]);
    if (pid < 0)
        return negative_errno();
    if (range->observer && !request.bare)
        result = observer_serve(range->arena, &range->loop, range->observer, news);
    else if (read(news, &result, sizeof result) < 0)
        result = negative_errno();
    if (result < 0)
        return result;
    *child = (struct child){.pid = pid, .next = range->children};
    range->children = child;
    return 0;
}

void child_kill(const struct child *child)
{
    if (child->pid <= 0 || child->ended)
        return;
    kill(-child->pid, SIGKILL);
    kill(child->pid, SIGKILL);
}

bool child_wait(struct range *range, const struct child *child, int64_t deadline_ms)
{
    while (!child->ended && clock_now_ms() < deadline_ms)
        loop_step(&range->loop, deadline_ms);
    return child->ended;
}

bool child_is_ending(const struct child *child, int patience_ms)
{
    AUTO_CLOSE int fd = child->ended ? -1 : (int)syscall(SYS_pidfd_open, child->pid, 0);

    return child->ended || poll(&(struct pollfd){fd, POLLIN, 0}, 1, patience_ms) > 0;
}

bool child_is_own(const struct range *range, pid_t pid)
{
    for (const struct child *child = range->children; child; child = child->next)
        if (child->pid == pid && child->planted && !child->ended)
            return true;
    return pid == getpid();
}

/* /proc/PID/stat starts "PID (NAME) STATE", and a name may hold any character. */
static void count_process(int proc, pid_t pid, const char *job_name, bool live,
                          struct census *census)
{
    char path[32];
    char text[128];

    snprintf(path, sizeof path, "%d/stat", pid);

    int result = io_read_text(proc, path, text, sizeof text);
    char *name = result < 0 ? NULL : strchr(text, '(');
    char *end = name ? strrchr(name++, ')') : NULL;
    if (result < 0 && result != -ENOENT && result != -ESRCH)
        census->whole = false;
    if (!end || !end[1] || end[2] == 'Z' || end[2] == 'X')
        return;
    *end = '\0';
    if (same_text(name, job_name)) {
        if (census->of_job++ == 0)
            census->first_of_job = pid;
    } else if (strncmp(name, job_name, strlen("sp-")) != 0 && (!live || live_is_descendant(pid)) &&
               census->others++ == 0) {
        snprintf(census->other_name, sizeof census->other_name, "%s", name);
    }
}

struct census child_census(const struct range *range, const char *nonce)
{
    int64_t began_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID);
    DIR *proc = opendir("/proc");
    struct census census = {.whole = proc != NULL};
    char job_name[16];
    bool saw_self = false;

    snprintf(job_name, sizeof job_name, PROBE_PROCESS_FORMAT, nonce);
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        saw_self = saw_self || pid == getpid();
        if (pid > 0 && !child_is_own(range, pid))
            count_process(dirfd(proc), pid, job_name, !range_is_disposable(range), &census);
    }
    if (proc)
        closedir(proc);
    census.whole = census.whole && saw_self; /* a target may have mounted over /proc */
    census.rest_ms = (clock_read_us(CLOCK_THREAD_CPUTIME_ID) - began_us) * 10 / 1000;
    return census;
}
