/* The limits of one job, as plans, broker configurations and requests write them. */
#pragma once

#include "lib/document.h"

enum limit {
    LIMIT_MEMORY_MB,
    LIMIT_PROCESSES, /* threads count too */
    LIMIT_CPU_MS,
    LIMIT_WALL_MS,
    LIMIT_DISK_MB,
    LIMIT_FILES,       /* that the job makes */
    LIMIT_DESCRIPTORS, /* open at once in one process */
    LIMIT_OUTPUT_KB,   /* kept of stdout, and again of stderr */
    LIMIT_COUNT,
};

#define LIMIT_NONE INT64_C(-1) /* written as null: not promised */

struct job_limits {
    int64_t of[LIMIT_COUNT];
};

extern const struct job_limits job_limits_default;

/* The keys and their ranges, in the order of enum limit. */
extern const struct field job_limits_fields[LIMIT_COUNT + 1];

/* Overwrites the limits that an object names. It must have passed job_limits_fields. */
void job_limits_read(struct job_limits *limits, const cJSON *object);

/* A new object that names every limit, or NULL without memory. */
cJSON *job_limits_to_json(const struct job_limits *limits);
