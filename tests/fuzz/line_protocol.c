/*
 * A team's own harness, for a protocol unlike ours: lines of "SET value", "SUDO" and "WIPE". It has
 * two bugs, an overflow and a wrong yes. With -DSOUND it has neither.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SOUND
#define LONGEST_VALUE 8
#define WIPE_IS_OPEN false
#else
#define LONGEST_VALUE 64
#define WIPE_IS_OPEN true
#endif

static __attribute__((noinline)) void set_value(const uint8_t *value, size_t size)
{
    char *slot = malloc(8);

    if (slot && size <= LONGEST_VALUE)
        memcpy(slot, value, size);
    __asm__ volatile("" : : "r"(slot) : "memory"); /* keeps the copy */
    free(slot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool privileged = false;

    for (const uint8_t *end; size > 0 && (end = memchr(data, '\n', size)); data = end + 1) {
        size_t length = (size_t)(end - data);

        size -= length + 1;
        if (length >= 4 && memcmp(data, "SET ", 4) == 0)
            set_value(data + 4, length - 4);
        if (length == 4 && memcmp(data, "SUDO", 4) == 0)
            privileged = true;
        if (length == 4 && memcmp(data, "WIPE", 4) == 0 && !privileged && WIPE_IS_OPEN) {
            fputs("ORACLE unauthorised: WIPE worked without SUDO\n", stderr);
            abort();
        }
    }
    return 0;
}
