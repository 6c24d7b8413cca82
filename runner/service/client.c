#include "runner/service/client.h"

#include "lib/clock.h"
#include "runner/service/api_job.h"
#include "runner/service/service.h"

enum {
    MOST_RECEIVED = 12 << 20,
    VALUE_COST = 128, /* about what cJSON takes for one */
};

void client_begin(struct session *session, struct client *client, const struct transport *transport)
{
    *client = (struct client){.session = session,
                              .transport = transport,
                              .replies = arena_own(session->arena, cJSON_CreateArray()),
                              .wire.watcher.fd = -1};
}

int client_open(struct session *session, struct client *client, struct problem *problem)
{
    const struct transport *transport =
        target_can(session->target, CAN_SPEAK_PROTOCOL) ? &transport_wire : &transport_api;

    client_begin(session, client, NULL);
    return transport->open(client, problem);
}

void client_close(struct client *client)
{
    const struct transport *transport = client->transport;

    client->transport = NULL;
    if (transport)
        transport->close(client);
}

void client_give_up(struct client *client, const char *fault)
{
    client->fault = fault;
    client_close(client);
}

void client_send(struct client *client, cJSON *request)
{
    if (client->transport)
        client->transport->send(client, request);
    else
        cJSON_Delete(request);
}

/* A service may quote a token in any text that the runner would pass on. Returns how many values
 * there are. */
static size_t redact(const struct service *service, const cJSON *value, bool spared)
{
    size_t count = 1;

    if (cJSON_IsString(value) && !spared)
        service_redact(service, value->valuestring);
    JSON_EACH (child, value)
        count +=
            redact(service, child, spared || (child->string && same_text(child->string, "output")));
    return count;
}

void client_take_reply(struct client *client, cJSON *reply, size_t bytes)
{
    client->received_bytes += bytes + redact(client->session->service, reply, false) * VALUE_COST;
    cJSON_AddItemToArray(client->replies, reply);
    if (client->received_bytes > MOST_RECEIVED)
        client_give_up(client, "the service flooded the connection");
}

cJSON *client_request(int64_t id, const char *op, const char *job)
{
    cJSON *request = cJSON_CreateObject();

    cJSON_AddNumberToObject(request, "v", 1);
    cJSON_AddNumberToObject(request, "id", (double)id);
    cJSON_AddStringToObject(request, "op", op);
    if (job)
        cJSON_AddStringToObject(request, "jobId", job);
    return request;
}

cJSON *client_hello(int64_t id, const struct account *account)
{
    cJSON *request = client_request(id, "hello", NULL);

    cJSON_AddStringToObject(request, "tenant", account->name);
    if (account->token)
        cJSON_AddStringToObject(request, "token", account->token);
    return request;
}

const cJSON *client_reply(const struct client *client, int64_t id)
{
    JSON_EACH (reply, client->replies)
        if (json_integer(reply, "id", -1) == id)
            return reply;
    return NULL;
}

const cJSON *client_await(struct client *client, int64_t id, int64_t deadline_ms)
{
    deadline_ms -= client->waited_ms;
    while (!client_reply(client, id) && client_is_open(client) &&
           clock_now_ms() < deadline_ms + client->waited_ms)
        loop_step(&client->session->range->loop, deadline_ms + client->waited_ms);
    return client_reply(client, id);
}

void client_end_sessions(struct session *session)
{
    struct client *client = arena_take(session->arena, sizeof *client);
    struct problem problem;

    for (const struct api_job *job = session->service ? session->service->jobs : NULL; job;
         job = job->next) {
        if (!job->has_session || client_open(session, client, &problem) < 0)
            continue;
        client_send(client, client_hello(1, &job->account));
        client_send(client, client_request(2, "end", job->name));
        client_await(client, 2, clock_now_ms() + session->target->start_ms);
        client_close(client);
    }
}
