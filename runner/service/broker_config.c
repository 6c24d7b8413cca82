#include "runner/service/broker_config.h"

#include "lib/io.h"
#include "runner/base/endpoint.h"
#include "runner/base/template_json.h"

static void add_endpoint(cJSON *object, const char *key, const char *text)
{
    struct endpoint endpoint;

    endpoint_parse(text, &endpoint);
    cJSON_AddStringToObject(object, key, endpoint.host);
    cJSON_AddNumberToObject(object, "port", endpoint.port);
}

static void add_policy(const struct session *session, const char *name, cJSON *tenant)
{
    struct strings objects = session->plan->allow.objects;
    struct variables variables = {0};

    variables_set(session->arena, &variables, "tenant", name);
    if (session->service->settings.policy) {
        cJSON_AddItemToObject(
            tenant, "policy",
            template_json(session->arena, variables, session->service->settings.policy));
    } else if (objects.count) {
        cJSON *policy = cJSON_AddObjectToObject(tenant, "policy");
        cJSON *statement = cJSON_CreateObject();

        cJSON_AddStringToObject(policy, "Version", "2012-10-17");
        cJSON_AddItemToArray(cJSON_AddArrayToObject(policy, "Statement"), statement);
        cJSON_AddStringToObject(statement, "Effect", "Allow");
        cJSON_AddStringToObject(statement, "Action", "s3:GetObject");
        cJSON_AddItemToObject(statement, "Resource", strings_to_json(objects));
    }
}

static cJSON *describe_tenant(const struct session *session, const struct account *account)
{
    cJSON *tenant = cJSON_CreateObject();
    cJSON *destinations = NULL;

    cJSON_AddStringToObject(tenant, "name", account->name);
    cJSON_AddStringToObject(tenant, "token", account->token);
    add_policy(session, account->name, tenant);
    STRINGS_EACH (allowed, session->plan->allow.destinations) {
        cJSON *destination = cJSON_CreateObject();

        if (!destinations)
            destinations = cJSON_AddArrayToObject(tenant, "destinations");
        add_endpoint(destination, "host", allowed);
        cJSON_AddItemToArray(destinations, destination);
    }
    return tenant;
}

static void add_unusual_limits(const struct plan *plan, cJSON *root)
{
    struct job_limits limits = plan->limits;

    if (!plan->allow.children)
        limits.of[LIMIT_PROCESSES] = 1;

    AUTO_JSON cJSON *unusual = job_limits_to_json(&limits);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (limits.of[i] == job_limits_default.of[i])
            cJSON_DeleteItemFromObjectCaseSensitive(unusual, job_limits_fields[i].key);
    if (json_first(unusual))
        cJSON_AddItemToObject(root, "limits", cJSON_Duplicate(unusual, true));
}

int service_write_config(const struct session *session, const char *path)
{
    const struct service *service = session->service;
    AUTO_JSON cJSON *root = cJSON_CreateObject();
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);
    struct strings visible = {0};

    strings_add_all(session->arena, &visible, session->plan->allow.paths);
    strings_add(session->arena, &visible, session->range->probes);
    if (service->settings.spare_folder)
        strings_add(session->arena, &visible, service->spare_folder);
    cJSON_AddNumberToObject(root, "format", 1);
    cJSON_AddItemToObject(root, "readOnly", strings_to_json(visible));
    add_unusual_limits(session->plan, root);
    if (service->settings.object_store) {
        cJSON *store = cJSON_AddObjectToObject(root, "objectStore");

        add_endpoint(store, "address", service->settings.object_store);
        cJSON_AddStringToObject(store, "credential", service->credential);
    }

    cJSON *tenants = cJSON_AddArrayToObject(root, "tenants");
    for (size_t i = 0; i < TARGET_TENANTS; i++)
        cJSON_AddItemToArray(tenants, describe_tenant(session, &service->accounts[i]));

    int result = json_append(&text, root, true);
    return result < 0 ? result : io_replace_file(path, text.data, text.size);
}
