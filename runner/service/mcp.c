#include "runner/service/mcp.h"

#include "lib/clock.h"
#include "lib/version.h"
#include "runner/base/pointer.h"
#include "runner/service/service.h"

#define LAST_WITH_HANDSHAKE "2025-11-25"
#define FIRST_WITHOUT "2026-07-28"
#define META "io.modelcontextprotocol/"

enum {
    MOST_PAGES = 20
};

struct mcp_greeting {
    const char *token;
    const char *version; /* that was agreed on; or NULL */
    const char *session; /* or NULL */
    bool stateless;
    struct mcp_greeting *next;
};

/* On stdio there is one client, whoever asks. */
static struct mcp_greeting *greeting_of(const struct session *session,
                                        const struct account *account)
{
    struct mcp_greeting *greeting = session->service->greetings;

    while (greeting && session->target->api.url && greeting->token != account->token &&
           !(greeting->token && account->token && same_text(greeting->token, account->token)))
        greeting = greeting->next;
    return greeting;
}

static cJSON *describe_client(void)
{
    cJSON *client = cJSON_CreateObject();

    cJSON_AddStringToObject(client, "name", "sandproof");
    cJSON_AddStringToObject(client, "version", sandproof_version);
    return client;
}

/* Takes `params`. Returns the request's id, or 0 for a notification. */
static int64_t envelop(struct arena *arena, struct session *session,
                       const struct mcp_greeting *greeting, const char *method, cJSON *params,
                       struct call_draft *draft)
{
    int64_t id = starts_with(method, "notifications/") ? 0 : ++session->service->last_call;

    draft->body = arena_own(arena, cJSON_CreateObject());
    cJSON_AddStringToObject(draft->body, "jsonrpc", "2.0");
    if (id)
        cJSON_AddNumberToObject(draft->body, "id", (double)id);
    cJSON_AddStringToObject(draft->body, "method", method);
    cJSON_AddItemToObject(draft->body, "params", params);
    cJSON_AddStringToObject(draft->headers, "Accept", "application/json, text/event-stream");
    if (greeting->version)
        cJSON_AddStringToObject(draft->headers, "MCP-Protocol-Version", greeting->version);
    if (greeting->session)
        cJSON_AddStringToObject(draft->headers, "MCP-Session-Id", greeting->session);
    if (!greeting->stateless)
        return id;

    cJSON *meta = cJSON_AddObjectToObject(params, "_meta");
    cJSON_AddStringToObject(meta, META "protocolVersion", greeting->version);
    cJSON_AddObjectToObject(meta, META "clientCapabilities");
    cJSON_AddItemToObject(meta, META "clientInfo", describe_client());
    cJSON_AddStringToObject(draft->headers, "Mcp-Method", method);
    if (json_get(params, "name"))
        cJSON_AddStringToObject(draft->headers, "Mcp-Name", json_text(params, "name", ""));
    return id;
}

int64_t mcp_wrap(struct arena *arena, struct session *session, const struct account *account,
                 struct call_draft *draft)
{
    cJSON *params = cJSON_CreateObject();

    cJSON_AddStringToObject(params, "name", session->target->api.tool);
    cJSON_AddItemReferenceToObject(params, "arguments", draft->body);
    return envelop(arena, session, greeting_of(session, account), "tools/call", params, draft);
}

const cJSON *mcp_response(const cJSON *root)
{
    JSON_EACH (message, cJSON_IsArray(root) ? root : NULL)
        if (json_get(message, "result") || json_get(message, "error"))
            return message;
    return root;
}

/* Returns the result, which is the session's; or NULL and the problem. */
static const cJSON *ask(struct session *session, const struct account *account,
                        struct mcp_greeting *greeting, const char *method, cJSON *params,
                        struct problem *problem)
{
    struct arena *arena = session->arena;
    int64_t deadline = clock_now_ms() + session->target->start_ms;
    struct exchange exchange = {0};
    struct call_draft draft =
        call_fill(arena, session, &(struct api_call){"POST", ""},
                  (struct call_values){service_variables(arena, session, account)});
    int64_t id = envelop(arena, session, greeting, method, params, &draft);
    struct http_request request = call_write(arena, &session->target->api, &draft, NULL);

    mcp_send(session, &exchange, &request, id);
    while (!exchange.done && clock_now_ms() < deadline)
        loop_step(&session->range->loop, deadline);

    const cJSON *result = json_get(mcp_response(call_parse(arena, &exchange)), "result");
    const char *name = http_header(arena, &exchange, "MCP-Session-Id");
    if (result && name)
        greeting->session = name;
    if (!result && exchange.status && !exchange.fault[0])
        problem_set(problem, -EPROTO, "the server refused %s: %s", method,
                    service_quote(session, buffer_text(&exchange.body)));
    else if (!result)
        problem_set(problem, -EPIPE, "the server did not answer %s%s%s%s", method,
                    exchange.fault[0] ? ": " : "", exchange.fault, service_epitaph(session));
    mcp_forget(session, &exchange);
    http_release(&exchange);
    return result;
}

/* The handshake is tried first: every server answers it, if only with an error. */
static bool shake_hands(struct session *session, const struct account *account,
                        struct mcp_greeting *greeting, struct problem *problem)
{
    cJSON *params = cJSON_CreateObject();
    struct problem later;

    cJSON_AddStringToObject(params, "protocolVersion", LAST_WITH_HANDSHAKE);
    cJSON_AddObjectToObject(params, "capabilities");
    cJSON_AddItemToObject(params, "clientInfo", describe_client());

    const cJSON *result = ask(session, account, greeting, "initialize", params, problem);
    if (result) {
        greeting->version = json_text(result, "protocolVersion", LAST_WITH_HANDSHAKE);
        ask(session, account, greeting, "notifications/initialized", cJSON_CreateObject(), &later);
        return true;
    }
    greeting->version = FIRST_WITHOUT;
    greeting->stateless = true;
    return ask(session, account, greeting, "server/discover", cJSON_CreateObject(), &later);
}

int mcp_greet(struct session *session, const struct account *account, struct problem *problem)
{
    struct service *service = session->service;

    if (greeting_of(session, account))
        return 0;

    struct mcp_greeting *greeting = arena_take(session->arena, sizeof *greeting);
    if (!shake_hands(session, account, greeting, problem)) {
        if (service_knows(service, account) || mcp_greet(session, service->accounts, problem) < 0)
            return -EPROTO;
        *greeting = *greeting_of(session, service->accounts);
    }
    greeting->token = account->token ? arena_format(session->arena, "%s", account->token) : NULL;
    greeting->next = service->greetings;
    service->greetings = greeting;
    return 0;
}

const cJSON *mcp_list_tools(struct session *session, struct problem *problem)
{
    const struct account *account = service_of(session)->accounts;
    cJSON *tools = arena_own(session->arena, cJSON_CreateArray());
    const char *cursor = NULL;

    if (service_start(session, problem) < 0 || mcp_greet(session, account, problem) < 0)
        return NULL;
    for (int page = 0; page < MOST_PAGES && (page == 0 || cursor); page++) {
        cJSON *params = cJSON_CreateObject();

        if (cursor)
            cJSON_AddStringToObject(params, "cursor", cursor);

        const cJSON *result =
            ask(session, account, greeting_of(session, account), "tools/list", params, problem);
        if (!result)
            return NULL;
        JSON_EACH (tool, json_get(result, "tools"))
            cJSON_AddItemToArray(tools, cJSON_Duplicate(tool, true));
        cursor = json_text(result, "nextCursor", NULL);
    }
    return tools;
}
