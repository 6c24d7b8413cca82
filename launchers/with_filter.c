/* with-filter COMMAND...: runs the command under seccomp.bpf, for a sandbox that has no setting for
 * a filter. The filter is built in, so that the job need not be shown a file. */
#include "launchers/first_process.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "filter_steps: .incbin \"" FILTER_FILE "\"\n"
        "filter_count: .short (filter_count - filter_steps) / 8\n"
        ".popsection");

extern struct sock_filter filter_steps[];
extern const unsigned short filter_count;

int main(int count, char **arguments)
{
    const struct sock_fprog program = {filter_count, filter_steps};

    if (count < 2) {
        fputs("usage: with-filter COMMAND...\n", stderr);
        return EXIT_LAUNCHER_FAILED;
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) < 0) {
        perror("cannot load the filter");
        return EXIT_LAUNCHER_FAILED;
    }
    execvp(arguments[1], arguments + 1);
    fprintf(stderr, "cannot start %s: %s\n", arguments[1], strerror(errno));
    return EXIT_LAUNCHER_FAILED;
}
