/* The broker's configuration. What loads must authenticate, and share folders, as it reads. */
#include "broker/jobs/config.h"
#include "fuzz/harness/harness.h"
#include "fuzz/model/configuration.h"
#include "fuzz/model/message.h"
#include "fuzz/model/rules.h"
#include "fuzz/oracle/tree.h"

POOL_DEFINE(pool, 4 << 20);

static void judge_tenant(const struct config *config, const struct node *tenant)
{
    const struct node *policy = node_get(tenant, "policy");
    const char *name = node_text(tenant, "name");

    ORACLE_REQUIRE(!policy || rules_are_sound(policy), ORACLE_DENIED_CALL,
                   "a policy was loaded with a rule that will not be honoured");
    ORACLE_REQUIRE(!config_authenticate(config, name, ""), ORACLE_UNAUTHORISED,
                   "a tenant needs no token");
    NODE_EACH (other, tenant->parent) {
        const char *token = node_text(other, "token");
        const struct tenant_config *found = config_authenticate(config, name, token);

        ORACLE_REQUIRE((found && same_word(found->name, name)) ==
                           same_word(token, node_text(tenant, "token")),
                       ORACLE_UNAUTHORISED, "a token is not tied to its tenant");
    }
}

static bool is_as_written(const struct config *config, const struct node *root)
{
    const struct object_store *store = &config->object_store;
    const struct node *written = node_get(root, "objectStore");
    const struct node *folders = node_get(root, "readOnly");
    struct keeping keeping = configuration_keeping(root);

    return config->retention.output_ms == keeping.output_ms &&
           config->retention.output_bytes == keeping.output_bytes &&
           config->retention.audit_bytes == keeping.audit_bytes &&
           (int64_t)config->concurrency == node_integer(root, "concurrency", 32) &&
           (int64_t)config->queue == node_integer(root, "queue", 1024) &&
           config->tenant_count == node_get(root, "tenants")->size &&
           (folders ? tree_matches(config->read_only, folders) : !config->read_only) &&
           (written ? same_word(store->address, node_text(written, "address")) &&
                          same_word(store->credential, node_text(written, "credential")) &&
                          store->port == node_integer(written, "port", 0)
                    : !store->address);
}

static void judge(const struct config *config, const struct node *root)
{
    NODE_EACH (tenant, node_get(root, "tenants"))
        judge_tenant(config, tenant);
    NODE_EACH (folder, node_get(root, "readOnly"))
        ORACLE_REQUIRE(folder->text[0] == '/' && folder->size > 1 && !strstr(folder->text, "/../"),
                       ORACLE_UNAUTHORISED, "jobs would see a folder other than the one named");
    for (size_t i = 0; i < MESSAGE_LIMIT_COUNT; i++)
        ORACLE_REQUIRE(config->limits.of[i] == message_limit_of(root, NULL, i), ORACLE_LIMIT,
                       "a configured limit was read as another");
    ORACLE_REQUIRE(!configuration_find_flaw(root), ORACLE_UNAUTHORISED,
                   "a configuration was loaded with %s", configuration_find_flaw(root));
    ORACLE_REQUIRE(is_as_written(config, root), ORACLE_MODEL, "a setting was read as another");
}

static void run(const char *bytes, size_t size)
{
    struct config config;
    struct problem problem;

    pool.used = 0;
    problem.text[0] = '\0';
    memset(&config, 0xa5, sizeof config); /* so that what is left unset shows */
    oracle_trace(bytes, size, "config ");
    if (config_parse(&config, bytes, size, &problem) == 0) {
        const struct buffer *text = &config.document.text;
        const struct node *root = node_parse(&pool, text->data, text->size, NULL);

        ORACLE_REQUIRE(root, ORACLE_UNAUTHORISED, "a configuration that is not strict JSON loaded");
        judge(&config, root);
    } else {
        ORACLE_REQUIRE(problem.text[0], ORACLE_MODEL, "a configuration was refused with no reason");
        ORACLE_REQUIRE(!configuration_must_load(node_parse(&pool, bytes, size, NULL)), ORACLE_MODEL,
                       "a valid configuration was refused");
    }
    config_release(&config);
}

HARNESS(run, 1 << 14)
