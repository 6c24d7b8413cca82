/*
 * The ops of a job. It holds no credential: the socket on which it speaks says who it is, and the
 * broker decides and acts in its place.
 */
#include "broker/jobs/internal.h"
#include "broker/policy/policy.h"

#include <stdio.h>
#include <strings.h>

static void refuse(struct core *core, struct peer *peer, enum refusal refusal, const char *message)
{
    if (refusal == REFUSAL_DENIED)
        peer->job->trouble = REASON_PERMISSION;
    if (refusal == REFUSAL_UNAVAILABLE)
        peer->job->trouble = REASON_NETWORK;
    peer_refuse(core, peer, peer->call.id, refusal, message);
}

static void send_data(struct core *core, struct peer *peer, const char *bytes, size_t size)
{
    reply_start(&core->reply, peer->call.id);
    buffer_append_text(&core->reply, ",\"data\":");
    reply_write_base64(&core->reply, bytes, size);
    peer_send(core, peer);
}

static void open_tunnel(struct core *core, struct peer *peer, const cJSON *request)
{
    int64_t port = json_integer(request, "port", 0);
    const char *host = policy_find_destination(peer->job->tenant->config->destinations,
                                               json_text(request, "host", ""), port);

    audit_call(core, peer->job, "connect", host != NULL);
    if (!host) {
        refuse(core, peer, REFUSAL_DENIED, "the destination is not on the tenant's list");
        return;
    }
    peer->state = PEER_CALLING;
    core->actions->dial(core->context, peer, host, (uint16_t)port, NULL);
}

static bool is_allowed(const struct job *job, const struct object_call *call)
{
    char resource[sizeof OBJECT_ARN_PREFIX "/" + OBJECT_BUCKET_MAX + OBJECT_KEY_MAX];
    bool list = call->action == OBJECT_LIST;

    snprintf(resource, sizeof resource, OBJECT_ARN_PREFIX "%s%s%s", call->bucket, list ? "" : "/",
             list ? "" : call->key);
    return object_names_are_plain(call) &&
           policy_allows(job->tenant->config->policy, object_action_names[call->action], resource);
}

static void carry_out(struct core *core, struct peer *peer, const struct object_call *call)
{
    const struct object_store *store = &core->config->object_store;
    AUTO_BUFFER struct buffer http = BUFFER_WITH_LIMIT(2 * FRAME_MAX_SIZE);
    int result = store->address ? object_write_request(&http, store, call) : -ENOTCONN;

    if (result == 0 && (call->action == OBJECT_PUT || call->action == OBJECT_DELETE)) {
        journal_name(call, peer->call.effect);
        result = journal_begin(core, peer->job, peer->call.effect);
    }
    if (result == JOURNAL_NEW) {
        peer->state = PEER_CALLING;
        core->actions->dial(core->context, peer, store->address, store->port, &http);
    } else if (result == JOURNAL_DONE) {
        send_data(core, peer, "", 0);
    } else if (result == JOURNAL_UNKNOWN) {
        refuse(core, peer, REFUSAL_CONFLICT, "the same call was begun, and may have happened");
    } else if (result == -EMSGSIZE) {
        refuse(core, peer, REFUSAL_BAD_REQUEST, "an object holds at most 760 KiB");
    } else {
        refuse(core, peer, REFUSAL_UNAVAILABLE, "the broker cannot make the call");
    }
}

static void call_store(struct core *core, struct peer *peer, const cJSON *request)
{
    const char *action = json_text(request, "action", "");
    struct object_call call = {
        .bucket = json_text(request, "bucket", ""),
        .key = json_text(request, "key", ""),
        .data = json_text(request, "data", ""),
    };

    while (call.action < OBJECT_ACTION_COUNT &&
           strcasecmp(object_action_names[call.action], action) != 0)
        call.action++;
    if (call.action == OBJECT_ACTION_COUNT || (call.action != OBJECT_PUT && *call.data)) {
        refuse(core, peer, REFUSAL_BAD_REQUEST, "the action is unknown, or takes no data");
        return;
    }

    bool allowed = is_allowed(peer->job, &call);
    audit_call(core, peer->job, object_action_names[call.action], allowed);
    if (allowed)
        carry_out(core, peer, &call);
    else
        refuse(core, peer, REFUSAL_DENIED, "the tenant's policy does not allow this call");
}

void channel_handle(struct core *core, struct peer *peer, const struct request *request)
{
    peer->call.id = request->id;
    peer->call.tunnel = request->op == OP_CONNECT;
    peer->call.effect[0] = '\0';
    if (peer->call.tunnel)
        open_tunnel(core, peer, request->root);
    else
        call_store(core, peer, request->root);
}

static void answer_store_call(struct core *core, struct peer *peer, bool connected,
                              const struct buffer *response)
{
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(OBJECT_MAX_SIZE);
    int status = connected ? object_read_response(response, &body) : -ENOTCONN;
    bool success = status / 100 == 2;

    /* A 5xx may come from a gateway that gave up on a call which then went through. */
    if (peer->call.effect[0] && (!connected || (status > 0 && status < 500)))
        journal_end(core, peer->job, peer->call.effect, success);
    if (success)
        send_data(core, peer, buffer_text(&body), body.size);
    else if (status == 404)
        refuse(core, peer, REFUSAL_NOT_FOUND, "no such object");
    else if (status == 401 || status == 403)
        refuse(core, peer, REFUSAL_DENIED, "the object store refused the call");
    else if (status == -EMSGSIZE || (connected && response->size >= OBJECT_MAX_RESPONSE))
        refuse(core, peer, REFUSAL_BAD_REQUEST, "an object holds at most 760 KiB");
    else
        refuse(core, peer, REFUSAL_UNAVAILABLE, "the object store is down or failing");
}

void core_call_ended(struct core *core, struct peer *peer, bool connected,
                     const struct buffer *response)
{
    if (peer->state != PEER_CALLING)
        return;
    peer->state = PEER_OPEN;
    if (!peer->call.tunnel) {
        answer_store_call(core, peer, connected, response);
    } else if (!connected) {
        refuse(core, peer, REFUSAL_UNAVAILABLE, "the destination cannot be reached");
    } else {
        peer->state = PEER_TUNNEL;
        reply_start(&core->reply, peer->call.id);
        peer_send(core, peer);
    }
}
