/* The broker's configuration, checked whole. Its texts belong to the document that it keeps. */
#pragma once

#include "broker/protocol/object.h"
#include "lib/job_limits.h"
#include "lib/sha256.h"

struct tenant_config {
    const char *name;
    char token_digest[SHA256_HEX_SIZE];
    const cJSON *policy;       /* or NULL */
    const cJSON *destinations; /* or NULL */
};

/* Each may be LIMIT_NONE. */
struct retention {
    int64_t output_ms, output_bytes, audit_bytes;
};

struct config {
    struct document document;
    const cJSON *read_only;
    struct job_limits limits;
    size_t concurrency;
    size_t queue; /* for each tenant */
    struct retention retention;
    struct object_store object_store;
    struct tenant_config *tenants;
    size_t tenant_count;
};

/* After either, failed or not, the configuration must be released. */
int config_load(struct config *config, const char *path, struct problem *problem);
int config_parse(struct config *config, const char *text, size_t size, struct problem *problem);
void config_release(struct config *config);

/* The tenant with this name and token, or NULL. The time taken depends on neither secret. */
const struct tenant_config *config_authenticate(const struct config *config, const char *name,
                                                const char *token);
