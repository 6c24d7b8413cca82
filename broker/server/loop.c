/* The event loop, from recovery to the end of a drain. */
#include "broker/server/server.h"
#include "lib/clock.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/signalfd.h>

enum {
    SWEEP_PERIOD_MS = 250,
    FAREWELL_MS = 2000, /* how long a drained broker waits for clients to read their replies */
    STALL_MS = 1000,    /* how long the store may fail before nobody waits for it */
    COMPLAINT_PERIOD_MS = 60000,
};

static void write_audit(void *context, const char *line, size_t size)
{
    struct server *server = context;
    int result = audit_log_write(&server->audit, line, size);

    if (result < 0 && !server->audit_failed)
        fprintf(stderr, "sandproof-broker: cannot write the audit log: %s\n", strerror(-result));
    server->audit_failed = result < 0;
}

static const struct core_actions actions = {
    run_start, run_stop, upstream_dial, connection_wake, write_audit,
};

static void on_listener(struct server *server, void *owner, uint32_t events)
{
    (void)owner, (void)events;
    connection_accept(server, &server->listener, NULL);
}

static void on_signal(struct server *server, void *owner, uint32_t events)
{
    struct signalfd_siginfo signal;

    (void)owner, (void)events;
    if (read(server->signals.fd, &signal, sizeof signal) < 0)
        return;
    server->stopping = server->core.draining;
    server->core.draining = true;
    watch_close(server, &server->listener);
}

/* A new launcher would be a copy of this process, with every token in it. */
static void on_launcher(struct server *server, void *owner, uint32_t events)
{
    (void)owner, (void)events;
    problem_set(&server->failure, -ECHILD, "the sandbox's launcher died");
    server->stopping = true;
}

static void read_clocks(struct server *server)
{
    server->now_ms = clock_now_ms();
    server->core.now_ms = clock_epoch_ms();
}

static void report_store(struct server *server)
{
    int error = server->core.store->write_error;

    server->core.store->write_error = 0;
    if (error == 0 || server->now_ms < server->quiet_until_ms)
        return;
    server->quiet_until_ms = server->now_ms + COMPLAINT_PERIOD_MS;
    fprintf(stderr, "sandproof-broker: cannot store a job or its output in the state folder: %s\n",
            strerror(-error));
    core_audit_store(&server->core, error);
}

static bool is_stalled(const struct server *server)
{
    return server->now_ms - server->ticked_ms >= STALL_MS;
}

static void settle(struct server *server)
{
    do {
        runs_settle(server);
        if (core_tick(&server->core))
            server->ticked_ms = server->now_ms;
        else if (is_stalled(server))
            core_refuse_stalled(&server->core);
        report_store(server);
        connections_settle(server);
    } while (!LIST_EMPTY(&server->unlaunched));
}

static void sweep(struct server *server)
{
    server->expiring = true;
    connections_sweep(server);
    if (server->listener.fd >= 0)
        watch_set(server, &server->listener, EPOLLIN);
    for (size_t i = 0; i < server->core.config->tenant_count; i++) {
        const struct job_list *running = &server->core.tenants[i].running;

        for (struct job *job = TAILQ_FIRST(running); job; job = TAILQ_NEXT(job, link))
            if (!job->ended && ((struct run *)job->owner)->started)
                watch_set(server, &((struct run *)job->owner)->channel, EPOLLIN);
    }
    malloc_trim(0);
}

static bool has_drained(const struct server *server, int64_t idle_ms)
{
    const struct connection *connection;

    LIST_FOREACH (connection, &server->connections, link)
        if (connection->peer.out.size > 0 && idle_ms < FAREWELL_MS)
            return false;
    return true;
}

/* Whether a job runs, or can still start or be stored. */
static bool has_work(const struct server *server)
{
    const struct core *core = &server->core;

    return is_stalled(server) ? core->running_count > core->unsaved_count
                              : core->queued_count + core->running_count > 0;
}

static void end_drain(struct server *server)
{
    size_t left = server->core.queued_count + server->core.running_count;

    if (left)
        problem_set(&server->failure, -EIO,
                    "the state folder takes no write, so %zu accepted jobs have no stored end. At "
                    "the next start, those that ran are Lost and the others run",
                    left);
}

static void serve(struct server *server)
{
    int64_t swept_ms = server->now_ms, busy_ms = server->now_ms;

    server->ticked_ms = server->now_ms;
    server->expiring = true;
    for (settle(server); !server->stopping; settle(server)) {
        struct epoll_event event;

        if (!server->core.draining || has_work(server))
            busy_ms = server->now_ms;
        else if (has_drained(server, server->now_ms - busy_ms))
            break;

        /* One job a turn: no client waits for a long prune, and no load outruns it. */
        server->expiring = server->expiring && core_expire_one(&server->core);

        int count = epoll_wait(server->epoll, &event, 1, server->expiring ? 0 : SWEEP_PERIOD_MS);
        read_clocks(server);
        if (count == 1) {
            const struct watch *watch = event.data.ptr;

            watch->ready(server, watch->owner, event.events);
        }
        if (server->now_ms - swept_ms >= SWEEP_PERIOD_MS) {
            sweep(server);
            swept_ms = server->now_ms;
        }
    }
    if (!server->stopping)
        end_drain(server);
}

int server_run(struct server *server, struct problem *problem)
{
    AUTO_CLOSE int epoll = server->epoll = epoll_create1(EPOLL_CLOEXEC);

    TAILQ_INIT(&server->woken);
    server->listener.ready = on_listener;
    server->signals.ready = on_signal;
    server->launcher.ready = on_launcher;
    server->core.actions = &actions;
    server->core.context = server;
    if (epoll < 0 || watch_set(server, &server->listener, EPOLLIN) < 0 ||
        watch_set(server, &server->signals, EPOLLIN) < 0 ||
        watch_set(server, &server->launcher, EPOLLIN) < 0)
        return problem_system(problem, negative_errno(), "cannot wait for events");

    read_clocks(server);
    int result = core_open(&server->core);
    if (result < 0)
        problem_system(&server->failure, result, "cannot recover the stored jobs");
    else
        serve(server);
    while (!LIST_EMPTY(&server->connections))
        connection_close(server, LIST_FIRST(&server->connections));
    core_close(&server->core);
    *problem = server->failure;
    return problem->text[0] ? -EIO : 0;
}
