#include "broker/jobs/config.h"

#include "broker/policy/policy.h"
#include "broker/protocol/record.h"

enum {
    DEFAULT_CONCURRENCY = 32,
    DEFAULT_QUEUE = 1024,
    DEFAULT_OUTPUT_SECONDS = 7 * 24 * 3600,
    DEFAULT_OUTPUT_MB = 256,
    DEFAULT_AUDIT_MB = 64,
    MAX_TENANTS = 4096,
};

#define FIELD_PORT                                                                                 \
    {                                                                                              \
        "port", FIELD_INTEGER, .required = true, .least = 1, .most = UINT16_MAX                    \
    }

static const struct field destination_fields[] = {
    {"host", FIELD_TEXT, .required = true, .least = 1},
    FIELD_PORT,
    {0},
};

static const struct field tenant_fields[] = {
    {"name", FIELD_TEXT, .required = true, .least = 1},
    {"token", FIELD_TEXT, .required = true, .least = 1},
    {"policy", FIELD_OBJECT},
    {"destinations", FIELD_OBJECT, .list = true, .fields = destination_fields},
    {0},
};

static const struct field object_store_fields[] = {
    {"address", FIELD_TEXT, .required = true, .least = 1},
    FIELD_PORT,
    {"credential", FIELD_TEXT, .required = true, .least = 1},
    {0},
};

static const struct field retention_fields[] = {
    {"outputSeconds", FIELD_INTEGER, .nullable = true, .least = 1, .most = INT32_MAX},
    {"outputMb", FIELD_INTEGER, .nullable = true, .least = 1, .most = INT32_MAX},
    {"auditMb", FIELD_INTEGER, .nullable = true, .least = 1, .most = INT32_MAX},
    {0},
};

static const struct field config_fields[] = {
    FIELD_FORMAT(1),
    {"readOnly", FIELD_TEXT, .list = true},
    {"limits", FIELD_OBJECT, .fields = job_limits_fields},
    {"concurrency", FIELD_INTEGER, .least = 1, .most = 1024},
    {"queue", FIELD_INTEGER, .least = 1, .most = 65536},
    {"retention", FIELD_OBJECT, .fields = retention_fields},
    {"objectStore", FIELD_OBJECT, .fields = object_store_fields},
    {"tenants", FIELD_OBJECT, .required = true, .list = true, .least = 1, .fields = tenant_fields},
    {0},
};

static int check_folders(const struct config *config, struct problem *problem)
{
    static const char *const unclear[] = {"*//*", "*/./*", "*/../*", "*/.", "*/.."};
    static const char *const taken[] = {"/",       "/tmp",    "/tmp/",   "/proc", "/proc/*",
                                        "/dev",    "/dev/",   "/run",    "/run/", "/input",
                                        "/input/", "/output", "/output/"};

    JSON_EACH (folder, config->read_only) {
        bool plain = folder->valuestring[0] == '/';

        for (size_t i = 0; i < COUNT_OF(unclear); i++)
            plain = plain && !policy_matches(unclear[i], folder->valuestring, false);
        if (!plain)
            return document_refuse(&config->document, folder, problem,
                                   "a folder must be an absolute path with no \".\" or \"..\"");
        for (size_t i = 0; i < COUNT_OF(taken); i++)
            if (policy_matches(taken[i], folder->valuestring, false))
                return document_refuse(&config->document, folder, problem,
                                       "each job has its own %s", folder->valuestring);
    }
    return 0;
}

/* These go into HTTP headers and name lookups. */
static int check_word(const struct config *config, const cJSON *value, struct problem *problem)
{
    for (const char *at = value ? value->valuestring : ""; *at; at++)
        if (*at <= ' ' || *at > '~')
            return document_refuse(&config->document, value, problem,
                                   "\"%s\" must be printable ASCII without spaces", value->string);
    return 0;
}

static int read_tenant(struct config *config, const cJSON *object, struct problem *problem)
{
    const char *token = json_text(object, "token", "");
    struct tenant_config tenant = {
        .name = json_text(object, "name", ""),
        .policy = json_get(object, "policy"),
        .destinations = json_get(object, "destinations"),
    };

    sha256_hex_of(token, strlen(token), tenant.token_digest);
    if (strlen(tenant.name) > TENANT_NAME_MAX)
        return document_refuse(&config->document, object, problem,
                               "a tenant's name has at most %d bytes", TENANT_NAME_MAX);
    for (size_t i = 0; i < config->tenant_count; i++)
        if (same_text(config->tenants[i].name, tenant.name))
            return document_refuse(&config->document, object, problem,
                                   "an earlier tenant has the same name");
    JSON_EACH (destination, tenant.destinations)
        if (check_word(config, json_get(destination, "host"), problem) < 0)
            return -EINVAL;
    if (tenant.policy && (policy_check(&config->document, tenant.policy, problem) < 0 ||
                          policy_check_reach(&config->document, tenant.policy, problem) < 0))
        return -EINVAL;
    config->tenants[config->tenant_count++] = tenant;
    return 0;
}

static int64_t read_retention(const cJSON *root, const char *key, int64_t otherwise, int64_t unit)
{
    const cJSON *retention = json_get(root, "retention");

    return cJSON_IsNull(json_get(retention, key)) ? LIMIT_NONE
                                                  : json_integer(retention, key, otherwise) * unit;
}

static int read_document(struct config *config, struct problem *problem)
{
    const cJSON *root = config->document.root;
    const cJSON *store = json_get(root, "objectStore");
    const cJSON *tenants = json_get(root, "tenants");
    int count = cJSON_GetArraySize(tenants);

    config->read_only = json_get(root, "readOnly");
    config->limits = job_limits_default;
    job_limits_read(&config->limits, json_get(root, "limits"));
    config->concurrency = (size_t)json_integer(root, "concurrency", DEFAULT_CONCURRENCY);
    config->queue = (size_t)json_integer(root, "queue", DEFAULT_QUEUE);
    config->retention = (struct retention){
        .output_ms = read_retention(root, "outputSeconds", DEFAULT_OUTPUT_SECONDS, 1000),
        .output_bytes = read_retention(root, "outputMb", DEFAULT_OUTPUT_MB, MIB),
        .audit_bytes = read_retention(root, "auditMb", DEFAULT_AUDIT_MB, MIB),
    };
    config->object_store = (struct object_store){
        .address = json_text(store, "address", NULL),
        .port = (uint16_t)json_integer(store, "port", 0),
        .credential = json_text(store, "credential", NULL),
    };
    if (check_folders(config, problem) < 0 ||
        check_word(config, json_get(store, "address"), problem) < 0 ||
        check_word(config, json_get(store, "credential"), problem) < 0)
        return -EINVAL;
    if (count > MAX_TENANTS)
        return document_refuse(&config->document, tenants, problem, "more than %d tenants",
                               MAX_TENANTS);

    config->tenant_count = 0;
    config->tenants = calloc((size_t)count, sizeof *config->tenants);
    if (!config->tenants)
        return problem_system(problem, -ENOMEM, "%s", config->document.name);
    JSON_EACH (tenant, tenants)
        if (read_tenant(config, tenant, problem) < 0)
            return -EINVAL;
    return 0;
}

int config_load(struct config *config, const char *path, struct problem *problem)
{
    *config = (struct config){0};
    int result = document_load(&config->document, path, config_fields, problem);
    return result < 0 ? result : read_document(config, problem);
}

int config_parse(struct config *config, const char *text, size_t size, struct problem *problem)
{
    *config = (struct config){0};
    int result = document_parse(&config->document, "config", text, size, config_fields, problem);
    return result < 0 ? result : read_document(config, problem);
}

void config_release(struct config *config)
{
    document_release(&config->document);
    free_and_clear(&config->tenants);
}

const struct tenant_config *config_authenticate(const struct config *config, const char *name,
                                                const char *token)
{
    const struct tenant_config *found = NULL;
    char digest[SHA256_HEX_SIZE];
    volatile int difference = 0;

    sha256_hex_of(token, strlen(token), digest);
    for (size_t i = 0; i < config->tenant_count; i++)
        if (same_text(config->tenants[i].name, name))
            found = &config->tenants[i];

    const char *expected = (found ? found : config->tenants)->token_digest;
    for (size_t i = 0; i < SHA256_HEX_SIZE; i++)
        difference |= digest[i] ^ expected[i];
    return difference == 0 ? found : NULL;
}
