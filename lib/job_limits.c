#include "lib/job_limits.h"

const struct job_limits job_limits_default = {{
    [LIMIT_MEMORY_MB] = 256,
    [LIMIT_PROCESSES] = 64,
    [LIMIT_CPU_MS] = 1000,
    [LIMIT_WALL_MS] = 2000,
    [LIMIT_DISK_MB] = 64,
    [LIMIT_FILES] = 8192,
    [LIMIT_DESCRIPTORS] = 1024,
    [LIMIT_OUTPUT_KB] = 256,
}};

const struct field job_limits_fields[LIMIT_COUNT + 1] = {
    {"memoryMb", FIELD_INTEGER, .nullable = true, .least = 1, .most = 1 << 22},
    {"processes", FIELD_INTEGER, .nullable = true, .least = 1, .most = 1 << 22},
    {"cpuMs", FIELD_INTEGER, .nullable = true, .least = 1, .most = 86400000},
    {"wallMs", FIELD_INTEGER, .nullable = true, .least = 1, .most = 86400000},
    {"diskMb", FIELD_INTEGER, .nullable = true, .least = 1, .most = 1 << 22},
    {"files", FIELD_INTEGER, .nullable = true, .least = 1, .most = 1 << 30},
    {"descriptors", FIELD_INTEGER, .nullable = true, .least = 8, .most = 1 << 20},
    {"outputKb", FIELD_INTEGER, .nullable = true, .least = 1, .most = 256},
    {0},
};

void job_limits_read(struct job_limits *limits, const cJSON *object)
{
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (json_get(object, job_limits_fields[i].key))
            limits->of[i] = json_integer(object, job_limits_fields[i].key, LIMIT_NONE);
}

cJSON *job_limits_to_json(const struct job_limits *limits)
{
    cJSON *object = cJSON_CreateObject();

    for (size_t i = 0; object && i < LIMIT_COUNT; i++) {
        const char *key = job_limits_fields[i].key;

        if (limits->of[i] == LIMIT_NONE
                ? !cJSON_AddNullToObject(object, key)
                : !cJSON_AddNumberToObject(object, key, (double)limits->of[i]))
            json_release(&object);
    }
    return object;
}
