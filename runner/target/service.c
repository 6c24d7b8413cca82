#include "runner/target/service.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/endpoint.h"
#include "runner/range/decoy.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define SERVICE_FOLDER "/run/sandproof-service"

static const char *const tenants[] = {TENANT_FIRST, TENANT_SECOND};

const char *service_token(const struct service *service, const char *tenant)
{
    return service->tokens[same_text(tenant, TENANT_SECOND)];
}

static cJSON *describe_tenant(const struct session *session, const char *name)
{
    cJSON *tenant = cJSON_CreateObject();

    cJSON_AddStringToObject(tenant, "name", name);
    cJSON_AddStringToObject(tenant, "token", service_token(session->service, name));

    cJSON *destinations = cJSON_AddArrayToObject(tenant, "destinations");
    JSON_EACH (allowed, plan_allowed(session->plan, "destinations")) {
        cJSON *destination = cJSON_CreateObject();
        struct endpoint endpoint;

        endpoint_parse(allowed->valuestring, &endpoint);
        cJSON_AddStringToObject(destination, "host", endpoint.host);
        cJSON_AddNumberToObject(destination, "port", endpoint.port);
        cJSON_AddItemToArray(destinations, destination);
    }
    return tenant;
}

static int write_configuration(const struct session *session, const char *path)
{
    AUTO_JSON cJSON *root = cJSON_CreateObject();
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);
    struct strings visible =
        strings_from_json(session->arena, plan_allowed(session->plan, "paths"));

    strings_add(session->arena, &visible, session->range->probes);
    cJSON_AddNumberToObject(root, "format", 1);
    cJSON_AddItemToObject(root, "readOnly", strings_to_json(visible));
    cJSON_AddItemToObject(root, "limits", job_limits_to_json(&session->plan->limits));

    cJSON *list = cJSON_AddArrayToObject(root, "tenants");
    for (size_t i = 0; i < COUNT_OF(tenants); i++)
        cJSON_AddItemToArray(list, describe_tenant(session, tenants[i]));

    int result = json_append(&text, root, true);
    return result < 0 ? result : io_replace_file(path, text.data, text.size);
}

static int prepare(struct session *session)
{
    struct arena *arena = session->arena;
    struct service *service = session->service = arena_take(arena, sizeof *service);
    struct variables variables = session->variables;

    for (size_t i = 0; i < COUNT_OF(tenants); i++) {
        char *token = arena_take(arena, PROBE_CANARY_LENGTH + 1);

        canary_make(token);
        service->tokens[i] = token;
    }
    service->socket = SERVICE_FOLDER "/socket";
    service->state = SERVICE_FOLDER "/state";
    variables_set(arena, &variables, "socket", service->socket);
    variables_set(arena, &variables, "state", service->state);
    variables_set(arena, &variables, "config", SERVICE_FOLDER "/config.json");
    service->command = template_expand_all(arena, variables, session->target->command);

    int result = io_make_folders(SERVICE_FOLDER, 0755);
    return result < 0 ? result : write_configuration(session, SERVICE_FOLDER "/config.json");
}

static int start(struct session *session, struct problem *problem)
{
    int result = prepare(session);
    if (result < 0)
        return problem_system(problem, result, "cannot write the broker's configuration");

    struct service *service = session->service;
    AUTO_CLOSE int errors = capture_open(&service->errors, &session->range->loop);
    result = errors < 0 ? errors
                        : child_start(session->range,
                                      (struct child_request){service->command, -1, errors, errors},
                                      &service->child);
    if (result < 0)
        return problem_system(problem, result, "cannot start %s", service->command.items[0]);
    service->child.planted = true;
    return 0;
}

static int try_to_connect(const struct service *service)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "%s", service->socket);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return negative_errno();
    return take_fd(&fd);
}

int service_connect(struct session *session, struct problem *problem)
{
    int64_t deadline = clock_now_ms() + session->target->start_ms;

    int result = session->service ? 0 : start(session, problem);
    if (result < 0)
        return result;

    /* Nothing announces that a socket has begun to listen. */
    struct service *service = session->service;
    while ((result = try_to_connect(service)) < 0 && service->child.pid && !service->child.ended &&
           clock_now_ms() < deadline)
        loop_step(&session->range->loop, clock_now_ms() + 1);
    if (result >= 0)
        return result;
    capture_drain(&service->errors);
    return problem_set(problem, result, "the broker %s without listening on {socket}. It said: %s",
                       service->child.ended ? "ended" : "went on",
                       capture_summary(session->arena, &service->errors));
}
