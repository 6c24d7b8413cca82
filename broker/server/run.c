/* The broker's side of one sandbox: it sends the order, reads the job's output, awaits the end. */
#include "broker/sandbox/sandbox.h"
#include "broker/server/server.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    LAST_READS = 32 /* enough to empty the largest pipe or socket that a job can have */
};

/* Returns whether it read anything. */
static bool read_stream(struct server *server, struct run *run, enum stream stream)
{
    char bytes[READ_SIZE];
    struct watch *watch = &run->streams[stream];
    ssize_t size = watch->fd < 0 ? 0 : read(watch->fd, bytes, sizeof bytes);

    if (size > 0)
        output_add_stream(&run->job->output, stream, bytes, (size_t)size);
    else if (size == 0 || errno != EAGAIN)
        watch_close(server, watch);
    return size > 0;
}

static void on_stdout(struct server *server, void *run, uint32_t events)
{
    (void)events;
    read_stream(server, run, STREAM_STDOUT);
}

static void on_stderr(struct server *server, void *run, uint32_t events)
{
    (void)events;
    read_stream(server, run, STREAM_STDERR);
}

static void on_channel(struct server *server, void *owner, uint32_t events)
{
    struct run *run = owner;

    (void)events;
    connection_accept(server, &run->channel, run->job);
}

static void read_files(struct run *run)
{
    AUTO_BUFFER struct buffer items = ITEMS_EMPTY;
    struct output *output = &run->job->output;
    const char *name = "";
    bool whole = false;

    items_read(run->items, &items);
    for (struct item item = {0}; items_next(&items, &item);) {
        if (item.tag == ITEM_FILE_NAME)
            name = item.bytes;
        else if (item.tag == ITEM_FILE_DATA)
            output_add_file(output, name, item.bytes, item.size);
        else
            whole = item.tag == ITEM_FILES_WHOLE;
    }
    output->files_cut |= !whole;
}

/* What the job sent into a tunnel before it ended is still delivered. */
static void finish_calls(struct server *server, struct job *job)
{
    for (struct peer *peer = LIST_FIRST(&job->channels); peer; peer = LIST_NEXT(peer, of_job)) {
        upstream_end_call(server, peer->owner);
        for (int i = 0; peer->state == PEER_TUNNEL && i < LAST_READS; i++)
            if (!tunnel_relay(server, peer->owner))
                break;
    }
}

static void finish(struct server *server, struct run *run, const struct outcome *outcome)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        for (int i = 0; i < LAST_READS && read_stream(server, run, stream); i++) {
        }
        watch_close(server, &run->streams[stream]);
    }
    if (outcome->exit_code >= 0)
        read_files(run);
    finish_calls(server, run->job);
    watch_close(server, &run->control);
    watch_close(server, &run->channel);
    close_and_clear(&run->items);
    core_job_ended(&server->core, run->job, outcome);
    free(run);
}

static void on_control(struct server *server, void *owner, uint32_t events)
{
    struct run *run = owner;
    struct report report;

    (void)events;
    if (recv(run->control.fd, &report, sizeof report, 0) != sizeof report) {
        struct outcome outcome = {
            .stopped = run->started ? REASON_KILLED : REASON_STARTUP,
            .exit_code = -1,
            .signal = run->started ? SIGKILL : 0,
            .duration_ms = larger(server->core.now_ms - run->job->record.started_at_ms, 0),
            .detail = "the sandbox's init process died",
        };
        finish(server, run, &outcome);
    } else if (report.ended) {
        finish(server, run, &report.outcome);
    } else {
        run->started = true;
        watch_set(server, &run->channel, EPOLLIN);
    }
}

/* Keeps the first of a new pair in the watch, and gives the second to the init. */
static int share(struct server *server, struct watch *watch, const int pair[2], int *theirs)
{
    watch->fd = pair[0];
    *theirs = pair[1];
    if (fcntl(watch->fd, F_SETFL, O_NONBLOCK) < 0)
        return negative_errno();
    return watch_set(server, watch, EPOLLIN);
}

static int open_descriptors(struct server *server, struct run *run, int fds[ORDER_FD_COUNT])
{
    int pair[2];

    fds[ORDER_ITEMS] = run->items = memfd_create("order", MFD_CLOEXEC);
    fds[ORDER_CHANNEL] = run->channel.fd =
        socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (run->items < 0 || run->channel.fd < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return negative_errno();

    int result = share(server, &run->control, pair, &fds[ORDER_CONTROL]);
    for (size_t i = 0; result == 0 && i < STREAM_COUNT; i++)
        result = pipe2(pair, O_CLOEXEC) < 0
                     ? negative_errno()
                     : share(server, &run->streams[i], pair, &fds[ORDER_STDOUT + i]);
    return result;
}

void run_start(void *context, struct job *job, const struct request *request)
{
    struct server *server = context;
    int fds[ORDER_FD_COUNT] = {-1, -1, -1, -1, -1};
    struct run *run = job->owner = malloc(sizeof *run);

    if (!run) { /* the next start will find the job Lost */
        problem_system(&server->failure, -ENOMEM, "cannot start a job");
        server->stopping = true;
        return;
    }
    *run = (struct run){
        .job = job,
        .control = {-1, on_control, run},
        .channel = {-1, on_channel, run},
        .streams = {{-1, on_stdout, run}, {-1, on_stderr, run}},
    };
    run->error = open_descriptors(server, run, fds);
    if (run->error == 0)
        run->error =
            order_write(run->items, request->root, &job->limits, server->core.config->read_only);
    if (run->error == 0)
        run->error = launcher_send(server->launcher.fd, fds);
    for (size_t i = ORDER_CONTROL; i <= ORDER_STDERR; i++)
        close_and_clear(&fds[i]);
    if (run->error < 0)
        LIST_INSERT_HEAD(&server->unlaunched, run, link);
}

void run_stop(void *context, struct job *job)
{
    const struct run *run = job->owner;

    (void)context;
    shutdown(run->control.fd, SHUT_WR);
}

void runs_settle(struct server *server)
{
    for (struct run *run; (run = LIST_FIRST(&server->unlaunched));) {
        struct outcome outcome = {.stopped = REASON_STARTUP, .exit_code = -1};

        snprintf(outcome.detail, sizeof outcome.detail, "cannot launch: %s", strerror(-run->error));
        LIST_REMOVE(run, link);
        finish(server, run, &outcome);
    }
}
