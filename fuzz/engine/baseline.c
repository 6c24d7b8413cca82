/* Only cJSON: the rate that scripts/bench holds the real harnesses against. */
#include "fuzz/harness/harness.h"

#include <cjson/cJSON.h>

static void run(const char *bytes, size_t size)
{
    cJSON_Delete(cJSON_ParseWithLength(bytes, size));
}

HARNESS(run, 1 << 20)
