#include "runner/cli/doctor_versions.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>

enum {
    ANSWER_MS = 5000
};

struct floor {
    const char *name, *version, *needed_by;
};

static const struct floor kernel = {"Linux", "5.14", "Sandproof"};

/* Each answers --version, and does nothing else. */
static const struct floor tools[] = {
    {"bash", "5.1", "every shipped recipe"},                /* SRANDOM */
    {"unshare", "2.36", "every shipped recipe"},            /* it stands for all of util-linux */
    {"bwrap", "0.8", "the target bwrap-hardened"},          /* --disable-userns */
    {"firejail", "0.9.72", "the target firejail-hardened"}, /* --restrict-namespaces */
};

static pid_t start_asking(const char *tool, int output)
{
    char *const words[] = {(char *)tool, "--version", NULL};
    char *const variables[] = {"LC_ALL=C", NULL};
    posix_spawn_file_actions_t actions;
    pid_t pid = -1;

    if (posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) != 0 ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) != 0 ||
        posix_spawnp(&pid, tool, &actions, NULL, words, variables) != 0)
        pid = -1;
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static const char *ask(struct arena *arena, const char *tool)
{
    char text[256];
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return "";

    AUTO_CLOSE int answer = ends[0];
    pid_t pid = start_asking(tool, ends[1]);
    close(ends[1]);
    if (pid < 0)
        return "";

    ssize_t size = poll(&(struct pollfd){answer, POLLIN}, 1, ANSWER_MS) == 1
                       ? read(answer, text, sizeof text)
                       : 0;
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    return arena_copy(arena, text, (size_t)larger(size, 0));
}

static void compare(struct arena *arena, const struct floor *floor, const char *text,
                    struct strings *old)
{
    const char *digits = text + strcspn(text, "0123456789");
    const char *version = arena_copy(arena, digits, strspn(digits, "0123456789."));

    if (!*version || strverscmp(version, floor->version) >= 0)
        return;
    strings_add(arena, old, floor->name);
    strings_add(arena, old,
                arena_format(arena, "%s is too old: %s needs %s or later", version,
                             floor->needed_by, floor->version));
}

struct strings doctor_find_old_versions(struct arena *arena)
{
    struct utsname names = {0};
    struct strings old = {0};

    uname(&names);
    compare(arena, &kernel, names.release, &old);
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        compare(arena, &tools[i], ask(arena, tools[i].name), &old);
    return old;
}
