#include "runner/plan/target_broker.h"

const char *const target_extensions[] = {"output", "reasons", "channel", "files", NULL};

const struct field target_tenant_fields[] = {
    {"name", FIELD_TEXT, .required = true, .least = 1},
    {"tokenVariable", FIELD_TEXT, .required = true, .least = 1},
    {0},
};

static int read_accounts(struct arena *arena, struct target *target, struct problem *problem)
{
    const cJSON *tenants = target_get(target, "tenants");
    struct account *account = target->accounts;

    if (tenants && cJSON_GetArraySize(tenants) != TARGET_TENANTS)
        return document_refuse(&target->document, tenants, problem,
                               "\"tenants\" lists exactly two, so that one can try the other's");
    JSON_EACH (tenant, tenants) {
        const char *variable = json_text(tenant, "tokenVariable", "");
        const char *token = getenv(variable);

        if (!token || !*token)
            return document_refuse(&target->document, json_get(tenant, "tokenVariable"), problem,
                                   "the variable %.80s is not set", variable);
        *account++ =
            (struct account){json_text(tenant, "name", ""), arena_format(arena, "%s", token)};
    }
    if (tenants && same_text(target->accounts[0].name, target->accounts[1].name))
        return document_refuse(&target->document, tenants, problem, "the two tenants must differ");
    return 0;
}

int target_read_broker(struct arena *arena, struct target *target, struct problem *problem)
{
    static const char *const keys[] = {"socket", "tenants", "lacks"};
    const struct document *document = &target->document;
    const cJSON *socket = target_get(target, "socket");

    for (size_t i = 0; target->kind != TARGET_BROKER && i < COUNT_OF(keys); i++)
        if (target_get(target, keys[i]))
            return document_refuse(document, target_get(target, keys[i]), problem,
                                   "\"%s\" is for a target with \"kind\": \"broker\"", keys[i]);
    if (socket && target->command.count)
        return document_refuse(document, socket, problem,
                               "give \"socket\" or \"command\", not both");
    if (socket && !target_get(target, "tenants"))
        return document_refuse(document, socket, problem,
                               "a broker that runs already needs \"tenants\" too");
    target->socket = socket ? path_from(arena, target->folder, socket->valuestring) : NULL;
    return read_accounts(arena, target, problem);
}
