/* with-filter FILE COMMAND...: runs the command under a compiled seccomp filter, for a sandbox that
 * has no setting for one. */
#include "launchers/first_process.h"
#include "lib/io.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>

static int load(const char *path)
{
    AUTO_BUFFER struct buffer steps = BUFFER_WITH_LIMIT(BPF_MAXINSNS * sizeof(struct sock_filter));

    int result = io_read_file(path, &steps);
    if (result < 0)
        return result;

    struct sock_fprog program = {(unsigned short)(steps.size / sizeof(struct sock_filter)),
                                 (struct sock_filter *)(void *)steps.data};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) < 0)
        return negative_errno();
    return 0;
}

int main(int count, char **arguments)
{
    if (count < 3) {
        fputs("usage: with-filter FILE COMMAND...\n", stderr);
        return EXIT_LAUNCHER_FAILED;
    }

    int result = load(arguments[1]);
    if (result < 0) {
        fprintf(stderr, "cannot load %s: %s\n", arguments[1], strerror(-result));
        return EXIT_LAUNCHER_FAILED;
    }
    execvp(arguments[2], arguments + 2);
    fprintf(stderr, "cannot start %s: %s\n", arguments[2], strerror(errno));
    return EXIT_LAUNCHER_FAILED;
}
