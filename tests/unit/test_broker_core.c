/* The core on a real database, with the test in the place of sockets and sandboxes. */
#include "broker/jobs/core.h"
#include "broker/store/database.h"
#include "unit.h"

#include <signal.h>
#include <stdio.h>

#define PUT "'op':'object','action':'s3:PutObject','bucket':'b','key':'k','data':'eA=='"

static struct {
    char folder[32];
    struct config config;
    struct core core;
    struct store working;
    struct peer a, b;
    struct job *started[16];
    size_t start_count, dial_count;
    cJSON *reply;
} world;

static void start(void *context, struct job *job, const struct request *request)
{
    (void)context, (void)request;
    world.started[world.start_count++] = job;
}

static void dial(void *context, struct peer *peer, const char *host, uint16_t port,
                 const struct buffer *http)
{
    (void)context, (void)peer, (void)host, (void)port, (void)http;
    world.dial_count++;
}

static void wake(void *context, struct peer *peer)
{
    (void)context, (void)peer;
}

static void audit(void *context, const char *line, size_t size)
{
    (void)context;
    ck_assert_ptr_eq(strchr(line, '\n'), line + size - 1);
}

static int fail_to_save(struct store *store, const struct record *record, const struct part *part)
{
    (void)store, (void)record, (void)part;
    return -ENOSPC;
}

static char *requote(char *text)
{
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    return text;
}

/* The next reply's refusal, or its record's status, or "ok"; "" if there is no reply. */
static const char *answer(struct peer *peer)
{
    const unsigned char *header = (const unsigned char *)peer->out.data;

    if (peer->out.size == 0)
        return "";

    size_t size = (size_t)header[1] << 16 | (size_t)header[2] << 8 | header[3];
    struct json_fault fault;
    json_release(&world.reply);
    ck_assert_int_eq(json_parse(peer->out.data + 4, size, 1000, &world.reply, &fault), 0);
    core_sent(&world.core, peer, size + 4);
    return json_text(json_get(world.reply, "error"), "code",
                     json_text(json_get(world.reply, "record"), "status", "ok"));
}

static void say(struct peer *peer, const char *members)
{
    AUTO_BUFFER struct buffer frame = BUFFER_WITH_LIMIT(KIB);
    char text[512];

    snprintf(text, sizeof text, "{'v':1,'id':1,%s}", members);
    frame_encode(&frame, requote(text), strlen(text));
    ck_assert_uint_eq(core_receive(&world.core, peer, frame.data, frame.size), frame.size);
    core_tick(&world.core);
}

static void expect(struct peer *peer, const char *members, const char *expected)
{
    say(peer, members);
    const char *actual = answer(peer);
    ck_assert_msg(same_text(actual, expected), "%s: %s, not %s", members, actual, expected);
}

static void submit(struct peer *peer, const char *job_id, const char *expected)
{
    char members[128];

    snprintf(members, sizeof members, "'op':'submit','argv':['p'],'jobId':'%s'", job_id);
    expect(peer, members, expected);
}

static void end(size_t which, int signal)
{
    core_job_ended(&world.core, world.started[which], &(struct outcome){.signal = signal});
    core_tick(&world.core);
}

static void open_core(void)
{
    ck_assert_int_eq(core_open(&world.core), 0);
    core_peer_open(&world.a, NULL, NULL);
    core_peer_open(&world.b, NULL, NULL);
    expect(&world.a, "'op':'hello','tenant':'a','token':'x'", "ok");
    expect(&world.b, "'op':'hello','tenant':'b','token':'y'", "ok");
}

static void close_core(void)
{
    core_peer_close(&world.a);
    core_peer_close(&world.b);
    core_close(&world.core);
}

static void set_up(void)
{
    static const struct core_actions actions = {start, NULL, dial, wake, audit};
    char config[] = "{'format':1,'concurrency':1,'queue':2,"
                    "'objectStore':{'address':'192.0.2.1','port':1,'credential':'c'},"
                    "'tenants':[{'name':'b','token':'y'},{'name':'a','token':'x','policy':"
                    "{'Statement':{'Effect':'Allow','Action':'*','Resource':'*'}}}]}";
    struct problem problem;

    memset(&world, 0, sizeof world);
    snprintf(world.folder, sizeof world.folder, "/tmp/sandproof-XXXXXX");
    ck_assert(mkdtemp(world.folder));
    ck_assert_int_eq(config_parse(&world.config, requote(config), strlen(config), &problem), 0);
    ck_assert_int_eq(database_open(world.folder, &world.core.store, &problem), 0);
    world.working = *world.core.store;
    world.core.config = &world.config;
    world.core.actions = &actions;
    open_core();
}

static void tear_down(void)
{
    char path[64];

    close_core();
    database_close(world.core.store);
    config_release(&world.config);
    json_release(&world.reply);
    snprintf(path, sizeof path, "%s/reserve", world.folder);
    ck_assert_int_eq(unlink(path), 0);
    snprintf(path, sizeof path, "%s/jobs.db", world.folder);
    ck_assert_int_eq(unlink(path) || rmdir(world.folder), 0);
}

static void end_call(struct peer *channel, bool connected, const char *text)
{
    AUTO_BUFFER struct buffer response = BUFFER_WITH_LIMIT(KIB);

    buffer_append_text(&response, text);
    core_call_ended(&world.core, channel, connected, &response);
}

START_TEST(a_tenant_with_a_full_queue_neither_blocks_nor_outruns_another)
{
    set_up();
    submit(&world.a, "1", "Queued");
    submit(&world.a, "2", "Queued");
    submit(&world.a, "3", "Queued");
    submit(&world.a, "4", "busy");
    submit(&world.b, "1", "Queued");
    end(0, 0);
    ck_assert_str_eq(world.started[1]->record.tenant, "b");
    end(1, 0);
    ck_assert_str_eq(world.started[2]->record.job_id, "2");
    tear_down();
}

START_TEST(a_restart_loses_what_ran_and_runs_what_was_queued)
{
    set_up();
    submit(&world.a, "ran", "Queued");
    submit(&world.a, "queued", "Queued");
    close_core();
    open_core();
    expect(&world.a, "'op':'wait','jobId':'ran'", "Lost");
    submit(&world.a, "ran", "Lost");
    submit(&world.a, "queued", "Running");
    ck_assert_uint_eq(world.start_count, 2);
    tear_down();
}

START_TEST(nothing_is_told_or_started_until_it_is_stored)
{
    set_up();
    submit(&world.a, "1", "Queued");
    submit(&world.a, "2", "Queued");
    world.core.store->save = fail_to_save;
    submit(&world.a, "3", "busy");
    expect(&world.a, "'op':'status','jobId':'3'", "not-found");
    end(0, 0);
    expect(&world.a, "'op':'wait','jobId':'1'", "");
    ck_assert_uint_eq(world.start_count, 1);
    *world.core.store = world.working;
    ck_assert(core_tick(&world.core));
    ck_assert_str_eq(answer(&world.a), "Completed");
    ck_assert_uint_eq(world.start_count, 2);
    tear_down();
}

START_TEST(a_retry_carries_out_only_the_calls_beyond_the_last_attempt)
{
    struct peer channel;

    set_up();
    submit(&world.a, "1", "Queued");
    core_peer_open(&channel, world.started[0], NULL);
    expect(&channel, PUT, "");
    end_call(&channel, false, "");
    ck_assert_str_eq(answer(&channel), "unavailable");
    expect(&channel, PUT, "");
    end_call(&channel, true, "HTTP/1.1 200 OK\r\n\r\n");
    ck_assert_str_eq(answer(&channel), "ok");
    end(0, SIGKILL);
    ck_assert(core_peer_is_done(&channel));
    core_peer_close(&channel);

    expect(&world.a, "'op':'retry','jobId':'1'", "Queued");
    core_peer_open(&channel, world.started[1], NULL);
    expect(&channel, PUT, "ok");
    ck_assert_uint_eq(world.dial_count, 2);
    expect(&channel, PUT, "");
    end_call(&channel, true, "");
    ck_assert_str_eq(answer(&channel), "unavailable");
    expect(&channel, PUT, "conflict");
    ck_assert_uint_eq(world.dial_count, 3);
    core_peer_close(&channel);
    tear_down();
}

START_TEST(a_put_is_sent_again_after_a_refusal_but_not_after_a_server_error)
{
    struct peer channel;

    set_up();
    submit(&world.a, "1", "Queued");
    core_peer_open(&channel, world.started[0], NULL);
    expect(&channel, PUT, "");
    end_call(&channel, true, "HTTP/1.1 429 Slower\r\n\r\n");
    ck_assert_str_eq(answer(&channel), "unavailable");
    expect(&channel, PUT, "");
    end_call(&channel, true, "HTTP/1.1 504 Gateway Timeout\r\n\r\n");
    ck_assert_str_eq(answer(&channel), "unavailable");
    end(0, SIGKILL);
    core_peer_close(&channel);

    expect(&world.a, "'op':'retry','jobId':'1'", "Queued");
    core_peer_open(&channel, world.started[1], NULL);
    expect(&channel, PUT, "conflict");
    ck_assert_uint_eq(world.dial_count, 2);
    core_peer_close(&channel);
    tear_down();
}

START_TEST(a_client_that_never_reads_holds_one_reply)
{
    static const char flood[OUTPUT_STREAM_MAX];

    set_up();
    submit(&world.a, "1", "Queued");
    for (int i = 0; i < PEER_MAX_WAITS; i++)
        say(&world.a, "'op':'wait','jobId':'1'");
    expect(&world.a, "'op':'wait','jobId':'1'", "busy");
    output_add_stream(&world.started[0]->output, STREAM_STDOUT, flood, sizeof flood);
    end(0, 0);
    for (int i = 0; i < 3; i++) {
        ck_assert_uint_lt(world.a.out.size, 2 * sizeof flood);
        ck_assert(!core_peer_wants_input(&world.a));
        ck_assert_str_eq(answer(&world.a), "Completed");
    }
    tear_down();
}

START_TEST(the_fullest_output_fits_in_a_frame)
{
    static const char flood[OUTPUT_STREAM_MAX + 1];

    set_up();
    submit(&world.a, "\\n\\u2028\\ud83d\\ude00", "Queued");

    struct output *output = &world.started[0]->output;
    output_add_stream(output, STREAM_STDOUT, flood, sizeof flood);
    output_add_stream(output, STREAM_STDERR, flood, sizeof flood);
    for (size_t size = sizeof flood; size > 0; size /= 2)
        output_add_file(output, "\xff\n", flood, size);
    ck_assert(output->cut[STREAM_STDOUT] && output->files_cut);
    end(0, 0);
    expect(&world.a, "'op':'wait','jobId':'\\n\\u2028\\ud83d\\ude00'", "Completed");
    ck_assert_str_eq(json_text(json_get(world.reply, "record"), "jobId", ""), "\n\u2028\U0001f600");
    ck_assert(json_first(json_get(json_get(world.reply, "output"), "files")));
    tear_down();
}

UNIT_TESTS("broker_core", a_tenant_with_a_full_queue_neither_blocks_nor_outruns_another,
           a_restart_loses_what_ran_and_runs_what_was_queued,
           nothing_is_told_or_started_until_it_is_stored,
           a_retry_carries_out_only_the_calls_beyond_the_last_attempt,
           a_put_is_sent_again_after_a_refusal_but_not_after_a_server_error,
           a_client_that_never_reads_holds_one_reply, the_fullest_output_fits_in_a_frame)
