/*
 * with-landlock [RULE...] -- COMMAND...: runs the command under Landlock alone. It may use only the
 * files that a rule names, and no TCP port.
 *
 *     read=PATH    read, list and run what is under it
 *     write=PATH   and change it too
 *     connect=PORT connect to this TCP port, on any host
 *     scoped       no signal and no abstract socket to anything outside
 */
#include "launchers/first_process.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The kernel may be newer than its headers. */
enum {
    LEAST_ABI = 4, /* the first with rules for TCP */
    ACCESS_TO_READ = 1 | 4 | 8,
    ACCESS_OF_A_FILE = 1 | 2 | 4 | 1 << 14,
    ACCESS_ALL = (1 << 15) - 1,
    TCP_CONNECT = 2,
    TCP_ALL = 3,
    RULE_PORT = 2,
    SCOPES_ALL = 3,
};

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "with-landlock: %s: %s\n", what, strerror(errno));
    exit(EXIT_LAUNCHER_FAILED);
}

static void allow_path(int ruleset, const char *path, uint64_t access)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        fail(path);

    struct landlock_path_beneath_attr rule = {
        S_ISDIR(status.st_mode) ? access : access & ACCESS_OF_A_FILE, fd};
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        fail(path);
}

static void add_rule(int ruleset, const char *rule)
{
    const char *value = strchr(rule, '=') ? strchr(rule, '=') + 1 : "";
    const uint64_t port[] = {TCP_CONNECT, strtoull(value, NULL, 10)};

    errno = EINVAL;
    if (starts_with(rule, "read="))
        allow_path(ruleset, value, ACCESS_TO_READ);
    else if (starts_with(rule, "write="))
        allow_path(ruleset, value, ACCESS_ALL);
    else if (starts_with(rule, "connect=")
                 ? syscall(SYS_landlock_add_rule, ruleset, RULE_PORT, port, 0) < 0
                 : !same_text(rule, "scoped"))
        fail(rule);
}

int main(int count, char **arguments)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    uint64_t handled[] = {ACCESS_ALL, TCP_ALL, 0};
    int end = 1;

    if (count == 2 && same_text(arguments[1], "--version"))
        return printf("Landlock ABI %ld\n", larger(abi, 0)) < 0;
    for (; end < count && !same_text(arguments[end], "--"); end++)
        handled[2] |= same_text(arguments[end], "scoped") ? SCOPES_ALL : 0;
    if (end + 1 >= count) {
        fputs("usage: with-landlock [RULE...] -- COMMAND...\n", stderr);
        return EXIT_LAUNCHER_FAILED;
    }
    errno = EOPNOTSUPP;

    int ruleset = abi < LEAST_ABI
                      ? -1
                      : (int)syscall(SYS_landlock_create_ruleset, handled, sizeof handled, 0);
    if (ruleset < 0)
        fail("it needs Landlock of Linux 6.7, and for \"scoped\" of 6.12");
    for (int i = 1; i < end; i++)
        add_rule(ruleset, arguments[i]);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        fail("cannot apply the rules");
    execvp(arguments[end + 1], arguments + end + 1);
    fail(arguments[end + 1]);
}
