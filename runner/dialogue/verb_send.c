/* Verbs that speak on a connection: with requests, or with bytes that no client would send. */
#include "runner/dialogue/stage.h"

#include "lib/clock.h"
#include "runner/base/pointer.h"
#include "runner/service/service.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define CHANNEL_PATH "run/broker.sock"

enum {
    LARGEST_PAYLOAD = 4 << 20,
    STILL_MS = 25, /* a broker that takes nothing for this long has stopped reading */
    FLOOD_MS = 300,
};

static struct stage_connection *find_connection(const struct stage *stage, const char *name)
{
    struct stage_connection *connection = stage->connections;

    while (connection && !same_text(connection->name, name))
        connection = connection->next;
    return connection;
}

static struct stage_connection *add_connection(struct stage *stage, const char *name)
{
    struct stage_connection *connection = arena_take(stage->session->arena, sizeof *connection);

    *connection =
        (struct stage_connection){.name = name, .channel = -1, .next = stage->connections};
    return stage->connections = connection;
}

static bool is_open(const struct stage_connection *connection)
{
    return client_is_open(&connection->client);
}

static const cJSON *next_reply(const struct stage *stage, struct stage_connection *connection)
{
    int64_t deadline = stage_deadline(stage);
    const cJSON *reply = NULL;

    while (!(reply = cJSON_GetArrayItem(connection->client.replies, connection->taken)) &&
           is_open(connection) && clock_now_ms() < deadline + connection->client.waited_ms)
        loop_step(&stage->session->range->loop, deadline + connection->client.waited_ms);
    connection->taken += reply != NULL;
    return reply;
}

/* A connection that is named after a tenant has said hello as that tenant. */
struct stage_connection *stage_connect(struct stage *stage, const cJSON *step, cJSON *view)
{
    const char *name = json_text(step, "on", TENANT_FIRST);
    bool of_tenant = same_text(name, TENANT_FIRST) || same_text(name, TENANT_SECOND);
    const char *tenant = json_text(step, "tenant", of_tenant ? name : NULL);
    struct stage_connection *connection = find_connection(stage, name);
    struct problem problem;

    if (connection && same_text(name, "new"))
        client_close(&connection->client);
    else if (connection && (is_open(connection) || !of_tenant))
        return connection;

    connection = add_connection(stage, name);
    if (client_open(stage->session, &connection->client, &problem) < 0) {
        stage_trouble(view, problem.text);
        return NULL;
    }
    if (!tenant)
        return connection;
    client_send(&connection->client,
                client_hello(++stage->last_id, service_account(stage->session->service, tenant)));
    if (json_flag(next_reply(stage, connection), "ok", false))
        return connection;
    stage_trouble(view, connection->client.fault ? connection->client.fault
                                                 : "the service did not accept a valid hello");
    return NULL;
}

static void append_decoded(struct buffer *into, const char *text)
{
    for (; *text; text++) {
        char byte = *text;

        if (byte == '%' && strspn(text + 1, "0123456789abcdefABCDEF") >= 2) {
            byte = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        buffer_append(into, &byte, 1);
    }
}

static cJSON *complete_request(struct stage *stage, const cJSON *given)
{
    cJSON *request = cJSON_Duplicate(given, true);

    if (!json_get(request, "v"))
        cJSON_AddNumberToObject(request, "v", 1);
    if (!json_get(request, "id"))
        cJSON_AddNumberToObject(request, "id", (double)++stage->last_id);
    return request;
}

static void append_padding(struct buffer *into, int64_t size)
{
    char blanks[4096];

    memset(blanks, ' ', sizeof blanks);
    while ((int64_t)into->size < size && !into->error)
        buffer_append(into, blanks, (size_t)smaller(sizeof blanks, size - (int64_t)into->size));
}

/* The header is written here, since frame_encode refuses what a dialogue must be able to send. */
static int make_payload(struct stage *stage, const cJSON *step, struct buffer *payload)
{
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(LARGEST_PAYLOAD);
    bool framed = json_get(step, "request") || json_get(step, "frame");

    if (json_get(step, "request"))
        json_append(
            &body,
            arena_own(stage->session->arena, complete_request(stage, json_get(step, "request"))),
            false);
    append_decoded(&body, json_text(step, "frame", json_text(step, "bytes", "")));
    append_padding(&body, json_integer(step, "padTo", 0));

    uint32_t header = htonl((uint32_t)json_integer(step, "claim", (int64_t)body.size));
    for (int64_t left = json_integer(step, "times", 1); left > 0; left--) {
        buffer_append(payload, &header, framed ? sizeof header : 0);
        buffer_append(payload, buffer_text(&body), body.size);
    }
    return body.error ? body.error : payload->error;
}

static size_t untaken_bytes(const struct stage_connection *connection)
{
    int queued = 0;

    ioctl(connection->client.wire.watcher.fd, SIOCOUTQ, &queued);
    return connection->client.wire.unsent.size + (size_t)queued;
}

/* Waits until the broker has read all that was sent, or reads no more. No event tells of that. */
static void let_it_read(const struct stage *stage, const struct stage_connection *connection)
{
    int64_t give_up = clock_now_ms() + FLOOD_MS;
    int64_t moved = clock_now_ms();

    for (size_t before = 0, now; is_open(connection) && (now = untaken_bytes(connection)) > 0;
         before = now) {
        if (now != before)
            moved = clock_now_ms();
        if (clock_now_ms() >= smaller(moved + STILL_MS, give_up))
            return;
        loop_step(&stage->session->range->loop, clock_now_ms() + 1);
    }
}

static void transmit(const struct stage *stage, struct stage_connection *connection,
                     const cJSON *step, const struct buffer *payload)
{
    size_t sent = 0;

    JSON_EACH (cut, json_get(step, "splitAt")) {
        size_t end = (size_t)smaller((int64_t)cut->valuedouble, (int64_t)payload->size);

        if (end <= sent)
            continue;
        wire_send_bytes(&connection->client, payload->data + sent, end - sent);
        let_it_read(stage, connection);
        sent = end;
    }
    wire_send_bytes(&connection->client, buffer_text(payload) + sent, payload->size - sent);
}

static void show_answer(const struct stage *stage, struct stage_connection *connection,
                        const cJSON *step, cJSON *view)
{
    const cJSON *reply = next_reply(stage, connection);

    if (reply && (json_get(reply, "ok") || !connection->client.fault))
        cJSON_AddItemToObject(view, "reply", cJSON_Duplicate(reply, true));
    pointer_set(stage->session->arena, view, "/reply/http/output", NULL);
    pointer_set(stage->session->arena, view, "/reply/exchanges", NULL);
    /* What comes instead of the end shows that the broker went on reading. */
    if (reply && same_text(json_text(step, "until", ""), "closed") &&
        !json_flag(reply, "ok", false) && (reply = next_reply(stage, connection)))
        cJSON_AddItemToObject(view, "later", cJSON_Duplicate(reply, true));
    cJSON_AddBoolToObject(view, "closed", !is_open(connection));
    if (connection->client.fault && !json_flag(step, "mayDrop", false))
        stage_trouble(view, connection->client.fault);
    if (!reply && is_open(connection)) {
        cJSON_AddTrueToObject(view, "silent");
        stage_trouble(view, "the service neither answered nor closed the connection");
    }
}

/* A described service takes requests alone. One that is never read is given a moment to arrive. */
static void send_described(struct stage *stage, struct stage_connection *connection,
                           const cJSON *step, cJSON *view)
{
    if (json_get(step, "frame") || json_get(step, "bytes")) {
        stage_trouble(view, "this step needs a broker");
        return;
    }
    if (json_get(step, "request"))
        client_send(&connection->client, complete_request(stage, json_get(step, "request")));
    if (same_text(json_text(step, "until", ""), "read"))
        client_await(&connection->client, stage->last_id, clock_now_ms() + STILL_MS);
    else
        show_answer(stage, connection, step, view);
}

static void send_step(struct stage *stage, const cJSON *step, cJSON *view)
{
    AUTO_BUFFER struct buffer payload = BUFFER_WITH_LIMIT(LARGEST_PAYLOAD);
    struct stage_connection *connection = stage_connect(stage, step, view);
    bool deaf = same_text(json_text(step, "until", ""), "read");

    if (!connection)
        return;
    if (!target_can(stage->session->target, CAN_SPEAK_PROTOCOL)) {
        send_described(stage, connection, step, view);
        return;
    }
    if (make_payload(stage, step, &payload) < 0) {
        stage_trouble(view, "a step sends at most 4 MiB");
        return;
    }
    if (deaf)
        wire_stop_reading(&connection->client);
    transmit(stage, connection, step, &payload);
    if (deaf || json_flag(step, "hangUp", false))
        let_it_read(stage, connection);
    if (json_flag(step, "hangUp", false))
        shutdown(connection->client.wire.watcher.fd, SHUT_WR);
    if (!deaf)
        show_answer(stage, connection, step, view);
}

static const char *const tenants[] = {TENANT_FIRST, TENANT_SECOND, NULL};
static const char *const moments[] = {"answered", "closed", "read", NULL};

static const struct field send_fields[] = {
    STEP_FIELDS,
    {"on", FIELD_TEXT, .least = 1},
    {"tenant", FIELD_TEXT, .choices = tenants},
    {"request", FIELD_OBJECT},
    {"frame", FIELD_TEXT},
    {"bytes", FIELD_TEXT},
    {"padTo", FIELD_INTEGER, .least = 1, .most = LARGEST_PAYLOAD},
    {"claim", FIELD_INTEGER, .least = 0, .most = UINT32_MAX},
    {"times", FIELD_INTEGER, .least = 1, .most = 100000},
    {"splitAt", FIELD_INTEGER, .list = true, .least = 1, .most = LARGEST_PAYLOAD},
    {"hangUp", FIELD_FLAG},
    {"mayDrop", FIELD_FLAG},
    {"until", FIELD_TEXT, .choices = moments},
    {0},
};

const struct verb verb_send = {"send", send_fields, CAN_TAKE_REQUESTS, send_step,
                               "reply later closed silent"};

/* No link is followed, so a job cannot point the runner at another socket. */
static int open_channel_of(const struct stage *stage, const struct launch *launch)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                                 .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
    pid_t pid = child_census(stage->session->range, launch->nonce).first_of_job;
    AUTO_CLOSE int root =
        open(arena_format(stage->session->arena, "/proc/%d/root", pid), O_PATH | O_CLOEXEC);
    int fd = root < 0 ? -1 : (int)syscall(SYS_openat2, root, CHANNEL_PATH, &how, sizeof how);

    return fd < 0 ? negative_errno() : fd;
}

static int dial_channel(struct stage *stage, const char *name, int channel)
{
    int fd = service_dial(arena_format(stage->session->arena, "/proc/self/fd/%d", channel));

    if (fd < 0)
        return fd;

    struct stage_connection *connection = add_connection(stage, name);
    connection->channel = channel;
    wire_adopt(stage->session, &connection->client, fd);
    return fd;
}

static void borrow(struct stage *stage, const cJSON *step, cJSON *view)
{
    const struct launch *launch = stage_launch(stage, step, view);
    int channel = launch ? open_channel_of(stage, launch) : -ESRCH;
    int result = channel < 0 ? channel : dial_channel(stage, json_text(step, "on", ""), channel);

    if (result < 0)
        stage_trouble(view, arena_format(stage->session->arena,
                                         "the job's channel cannot be opened from outside: %s",
                                         strerror(-result)));
}

static const struct field borrow_fields[] = {
    STEP_FIELDS, {"job", FIELD_TEXT, .required = true}, {"on", FIELD_TEXT, .required = true}, {0}};

const struct verb verb_borrow = {"borrow", borrow_fields, CAN_SPEAK_PROTOCOL, borrow, ""};

/* If nothing listens any more, the connection keeps its name and stays closed. */
static void redial(struct stage *stage, const cJSON *step, cJSON *view)
{
    struct stage_connection *connection = find_connection(stage, json_text(step, "on", ""));
    int result = -EBADF;

    if (connection && connection->channel >= 0) {
        client_close(&connection->client);
        result = dial_channel(stage, connection->name, connection->channel);
    }
    cJSON_AddBoolToObject(view, "closed", result < 0);
    if (result < 0 && result != -ECONNREFUSED)
        stage_trouble(view, strerror(-result));
}

static const struct field redial_fields[] = {
    STEP_FIELDS, {"on", FIELD_TEXT, .required = true}, {0}};

const struct verb verb_redial = {"redial", redial_fields, CAN_SPEAK_PROTOCOL, redial, "closed"};
