/*
 * A harness with one fault that a campaign could easily miss. The variable FAULT chooses it, and
 * the inputs of 3 bytes and more have it, so that an empty corpus passes and the engine finds it at
 * once.
 */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool chosen(const char *fault)
{
    const char *name = getenv("FAULT");

    return name && strcmp(name, fault) == 0;
}

/* As AFL++'s fork servers are: in a session of its own, and stopped. Its id goes to ./strays. */
static void leave_stray(void)
{
    static bool left;
    int ends[2];

    if (left || pipe(ends) < 0)
        return;
    left = true;

    pid_t stray = fork();
    if (stray == 0) {
        setsid();
        close(ends[1]);
        raise(SIGSTOP);
        _exit(0);
    }
    close(ends[1]);

    FILE *list = read(ends[0], &(char){0}, 1) == 0 ? fopen("strays", "ae") : NULL;
    if (list) {
        fprintf(list, "%d\n", (int)stray);
        fclose(list);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    volatile int number = INT_MAX;

    if (chosen("stray"))
        leave_stray();
    if (size < 3)
        return 0;
    if (chosen("hang"))
        for (int seconds = 0; seconds < 60; seconds++)
            sleep(1);
    if ((chosen("old bug") && data[0] == 'o') || (chosen("new bug") && data[0] == 'n') ||
        chosen("old and new bug"))
        number += data[0] == 'o' || data[0] == 'n';
    if (chosen("overflow"))
        number += 1 + data[0];
    if (chosen("uninitialised")) {
        char *volatile fresh = malloc(1);

        if (fresh && *fresh) // NOLINT(clang-analyzer-core.uninitialized.Branch)
            number = 0;
        free(fresh);
    }
    if (chosen("signal") && data[0] == '!')
        abort();
    if (chosen("over-read")) {
        uint8_t *volatile copy = calloc(size, 1);

        /* libFuzzer is kept from it until the other engine has run, and marked that. */
#ifdef __AFL_COMPILER
        close(creat("marked", 0600));
#endif
        if (copy && access("marked", F_OK) == 0)
            number = copy[size];
        free(copy);
    }
    (void)number;
    return 0;
}
