#include "runner/range/child.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "lib/probe_format.h"
#include "runner/base/path.h"
#include "runner/range/live.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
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

static int arrange_descriptors(const struct range *range, struct child_request request,
                               posix_spawn_file_actions_t *actions)
{
    const int standard[] = {request.input, request.output, request.errors};
    int error = 0;

    for (int fd = 0; fd <= STDERR_FILENO && !error; fd++)
        if (standard[fd] >= 0)
            error = posix_spawn_file_actions_adddup2(actions, standard[fd], fd);
    /* The first terminal that the leader of a session opens becomes its controlling one. */
    if (range->terminal && !request.bare && request.input < 0 && !error)
        error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, range->terminal, O_RDWR, 0);
    for (size_t i = 0; i < range->handed_count && !request.bare && !error; i++)
        error =
            posix_spawn_file_actions_adddup2(actions, range->handed[i].fd, range->handed[i].number);
    return -error;
}

static int spawn(struct range *range, struct child_request request, const char *program, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawn_file_actions_init(&actions);

    int result = arrange_descriptors(range, request, &actions);
    if (result == 0)
        result =
            -posix_spawn(pid, program, &actions, &attributes, (char *const *)request.command.items,
                         (char *const *)range->environment.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return result;
}

int child_start(struct range *range, struct child_request request, struct child *child)
{
    const char *search = range_variable(range, "PATH");
    const char *program =
        request.command.count
            ? path_find_program(range->arena, request.command.items[0], search ? search : "")
            : NULL;
    pid_t pid = 0;

    int result = program ? spawn(range, request, program, &pid) : -ENOENT;
    if (result == -ENOEXEC) {
        /* A script without a first line of #! is the shell's. */
        struct strings words = {0};

        strings_add(range->arena, &words, "sh");
        strings_add_all(range->arena, &words, request.command);
        words.items[1] = program;
        request.command = words;
        result = spawn(range, request, "/bin/sh", &pid);
    }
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

static bool is_own(const struct range *range, pid_t pid)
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
        if (pid > 0 && !is_own(range, pid))
            count_process(dirfd(proc), pid, job_name, range->layout->live != NULL, &census);
    }
    if (proc)
        closedir(proc);
    census.whole = census.whole && saw_self; /* a target may have mounted over /proc */
    census.rest_ms = (clock_read_us(CLOCK_THREAD_CPUTIME_ID) - began_us) * 10 / 1000;
    return census;
}
