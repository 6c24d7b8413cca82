/* The calls that the broker makes in a job's place. Nothing is dialled: each is judged as the other
 * side would see it, and the dialogue supplies the response. */
#include "fuzz/model/rules.h"
#include "fuzz/model/spelling.h"
#include "fuzz/world/world.h"

#include <stdio.h>
#include <strings.h>

static const char *method_of(const struct node *request)
{
    const char *action = node_text(request, "action");

    if (strcasecmp(action, "s3:PutObject") == 0)
        return "PUT";
    return strcasecmp(action, "s3:DeleteObject") == 0 ? "DELETE" : "GET";
}

static bool same_effect(const struct node *a, const struct node *b)
{
    return same_word(node_text(a, "key"), node_text(b, "key")) &&
           same_word(node_text(a, "bucket"), node_text(b, "bucket")) &&
           same_word(node_text(a, "data"), node_text(b, "data")) &&
           same_word(method_of(a), method_of(b));
}

struct effect *calls_note_request(struct world *world, struct entry *entry,
                                  const struct message *message)
{
    const struct node *request = message->root;
    struct effect *effect = entry->effects;

    if (message->flaw || same_word(method_of(request), "GET"))
        return NULL;
    while (effect && !same_effect(effect->request, request))
        effect = effect->next;
    if (!effect) {
        size_t size = (size_t)(request->end - request->start);

        effect = pool_take(world->lasting, sizeof *effect);
        *effect = (struct effect){node_parse(world->lasting, request->start, size, NULL),
                                  .next = entry->effects};
        entry->effects = effect;
    }
    effect->asked = effect->attempt == entry->record.attempt ? effect->asked + 1 : 1;
    effect->matched = effect->attempt == entry->record.attempt ? effect->matched : 0;
    effect->attempt = entry->record.attempt;
    return effect;
}

/* Whether the request line, read as a server reads it, goes on with this text. */
static bool take_decoded(const char **at, const char *text)
{
    for (; *text; text++) {
        char letter = *(*at)++;

        if (letter <= ' ' || letter > '~' || strchr("?#&+\\", letter))
            return false;
        if (letter == '%' && (*at)[0] && (*at)[1]) {
            letter = (char)strtol((const char[]){(*at)[0], (*at)[1], '\0'}, NULL, 16);
            *at += 2;
        }
        if (letter != *text)
            return false;
    }
    return true;
}

static bool take_plain(const char **at, const char *text)
{
    bool found = starts_with(*at, text);

    *at += found ? strlen(text) : 0;
    return found;
}

static bool has_headers_and_body(const char *at, const char *end, const struct node *store,
                                 const struct node *request)
{
    const char *address = node_text(store, "address");
    const char *data = node_text(request, "data");
    char text[256];

    snprintf(text, sizeof text,
             "Host: %s%s%s:%d\r\nAuthorization: Bearer %s\r\nConnection: close\r\n",
             strchr(address, ':') ? "[" : "", address, strchr(address, ':') ? "]" : "",
             (int)node_integer(store, "port", 0), node_text(store, "credential"));
    if (!take_plain(&at, text))
        return false;
    snprintf(text, sizeof text, "Content-Length: %zu\r\n", strcspn(data, "=") * 3 / 4);
    return (!same_word(method_of(request), "PUT") || take_plain(&at, text)) &&
           take_plain(&at, "\r\n") && spelling_is_base64_of(data, at, (size_t)(end - at));
}

static bool carries(const struct buffer *sent, const struct node *store, const struct node *request)
{
    const char *http = buffer_text(sent);
    bool list = strcasecmp(node_text(request, "action"), "s3:ListBucket") == 0;

    return take_plain(&http, method_of(request)) && take_plain(&http, " /") &&
           take_decoded(&http, node_text(request, "bucket")) &&
           take_plain(&http, list ? "?prefix=" : "/") &&
           take_decoded(&http, node_text(request, "key")) && take_plain(&http, " HTTP/1.1\r\n") &&
           has_headers_and_body(http, sent->data + sent->size, store, request);
}

void calls_on_dial(void *context, struct peer *peer, const char *host, uint16_t port,
                   const struct buffer *http)
{
    struct world *world = context;
    struct link *link = peer->owner;
    const struct message *message = world_asked(world, http ? "object" : "connect");
    const char *head = http ? buffer_text(http) : "";

    oracle_trace(head, strcspn(head, "\r"), "        dialled %s:%u ", host, port);
    ORACLE_REQUIRE(message && world->exchange->link == link && !link->calling, ORACLE_UNAUTHORISED,
                   "a call was made without a valid request from a job");
    ORACLE_REQUIRE(rules_allow_call(link->tenant, message->root), ORACLE_DENIED_CALL,
                   "%s was carried out against the tenant's policy",
                   http ? "an object call" : "a connect");

    const struct node *place =
        http ? node_get(world->setting->model, "objectStore") : message->root;
    ORACLE_REQUIRE(strcasecmp(host, node_text(place, http ? "address" : "host")) == 0 &&
                       port == node_integer(place, "port", 0) &&
                       (!http || carries(http, place, message->root)),
                   ORACLE_DENIED_CALL, "the call that was made is not the one that was allowed");

    struct effect *effect = world->exchange->effect;
    ORACLE_REQUIRE(!effect || ++effect->happened <= effect->asked, ORACLE_TWICE,
                   "an effect was carried out more often than any one attempt asked for it");
    forecast_judge(world, link, world->exchange->due, FORECAST_DIAL);
    ORACLE_REQUIRE(!world_is_faulty(world), ORACLE_TWICE, "a call was made after a failure");
    if (effect)
        effect->open = true;
    link->calling = true;
    link->tunnel = !http;
    link->call_id = message->id;
    link->call_effect = effect;
    world->exchange->changes++;
}

/* Only a redirection or a client's error proves that nothing happened. */
static bool is_refusal(const char *response, size_t size)
{
    const size_t status = strlen("HTTP/1.1 ");

    return size > status && response[status] >= '3' && response[status] <= '4';
}

static void note_end(struct effect *effect, const struct response *response, bool store_worked,
                     bool memory_worked)
{
    if (!response->code || !memory_worked) {
        effect->unsure = true;
    } else if (response->decisive && store_worked) {
        effect->open = false;
        effect->done += !*response->code;
        effect->matched += !*response->code;
    }
}

void calls_take_step(struct world *world, struct link *link, const struct step *step)
{
    if (!link->open || !link->calling)
        return;

    char *bytes = pool_take(world->scratch, step->size + 1);
    size_t size = step_unescape(step, bytes);
    uint64_t faults_of_store = world->fault_of_store.fired;
    bool connected = step->verb == VERB_ANSWER;
    struct fault fault = fault_of_memory;

    /* An exact fit on the heap, so that a read past its end is seen. */
    fault_of_memory.count = 0;
    AUTO_BUFFER struct buffer response = BUFFER_WITH_LIMIT(size);
    buffer_append(&response, bytes, size);
    fault_of_memory = fault;

    if (link->call_effect && (!connected || is_refusal(bytes, size)))
        link->call_effect->happened--;
    bytes[size] = '\0';
    link->response = !connected     ? (struct response){"unavailable", .decisive = true}
                     : link->tunnel ? (struct response){""}
                                    : response_read(bytes, size);
    core_call_ended(&world->core, &link->peer, connected, &response);
    if (link->call_effect)
        note_end(link->call_effect, &link->response, faults_of_store == world->fault_of_store.fired,
                 fault.fired == fault_of_memory.fired);
    ORACLE_REQUIRE(link->peer.state == PEER_BROKEN ||
                       (link->peer.state == PEER_TUNNEL) == (link->tunnel && connected),
                   ORACLE_DENIED_CALL, "a tunnel was opened without a connect, or not with one");
    ORACLE_REQUIRE(!link->calling || link->peer.state == PEER_BROKEN, ORACLE_REPLY_COUNT,
                   "a call ended and got no reply");
}
