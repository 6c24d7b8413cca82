/* Runs a harness on the files named, with no engine, so that any compiler can replay a corpus. */
#include "fuzz/harness/harness.h"
#include "lib/io.h"

#include <stdio.h>

#pragma weak LLVMFuzzerInitialize

int main(int count, char **arguments)
{
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&count, &arguments);
    for (int i = 1; i < count; i++) {
        AUTO_BUFFER struct buffer input = BUFFER_WITH_LIMIT(16 * MIB);
        int result = io_read_file(arguments[i], &input);

        fprintf(stderr, "Running: %s\n", arguments[i]);
        if (result < 0) {
            fprintf(stderr, "%s: %s\n", arguments[i], strerror(-result));
            return 2;
        }

        /* An exact fit, so that a read of even one byte past the end is seen. */
        AUTO_FREE uint8_t *bytes = malloc(input.size ? input.size : 1);
        if (!bytes)
            return 2;
        LLVMFuzzerTestOneInput(memcpy(bytes, buffer_text(&input), input.size), input.size);
    }
    return count > 1 ? 0 : 2;
}
