/* Start-up, in the one order that is safe: the launcher is forked before any secret is read. */
#include "broker/server/broker.h"

#include "broker/server/options.h"
#include "broker/server/server.h"
#include "broker/store/database.h"
#include "lib/io.h"
#include "lib/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

enum {
    EXIT_USAGE = 2,
    MAX_CLIENTS = 4096,
};

static int complain(const struct problem *problem, int status)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(64 * KIB);

    text_append_printable(&text, problem->text, strlen(problem->text), "");
    fprintf(stderr, "sandproof-broker: %s\n", buffer_text(&text));
    return status;
}

static int finish_output(void)
{
    struct problem problem;
    int result = io_flush_stdout();

    if (result == 0)
        return EXIT_SUCCESS;
    problem_system(&problem, result, "cannot write to stdout");
    return complain(&problem, EXIT_FAILURE);
}

/* A closed standard descriptor would be taken by a socket, and a job's streams by one another. */
static void fill_standard_descriptors(void)
{
    int fd;

    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close_and_clear(&fd);
}

/* Clients may have half of the descriptors; jobs need the rest. */
static size_t claim_descriptors(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max / 2 < MAX_CLIENTS ? limit.rlim_max / 2 : MAX_CLIENTS;
}

static int open_signals(void)
{
    sigset_t ending;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    return signalfd(-1, &ending, SFD_CLOEXEC);
}

static int open_state(struct server *server, const char *state, struct problem *problem)
{
    mode_t mask = umask(077);

    int result =
        audit_log_open(&server->audit, state, server->core.config->retention.audit_bytes, problem);
    if (result == 0)
        result = database_open(state, &server->core.store, problem);
    umask(mask);
    return result;
}

static int listen_and_serve(struct server *server, const struct options *options,
                            struct problem *problem)
{
    server->signals.fd = open_signals();
    server->listener.fd = options->socket ? listener_open_unix(options->socket, problem)
                                          : listener_open_vsock(options->vsock_port, problem);
    if (server->listener.fd < 0)
        return server->listener.fd;

    int result = server_run(server, problem);
    if (options->socket)
        unlink(options->socket);
    return result;
}

/* A folder may appear later, as a mount does, so this is no reason to refuse to start. */
static void warn_of_missing_folders(const struct config *config)
{
    struct problem problem;

    JSON_EACH (folder, config->read_only) {
        if (access(folder->valuestring, F_OK) == 0)
            continue;
        problem_system(&problem, negative_errno(), "warning: no job can start without readOnly %s",
                       folder->valuestring);
        complain(&problem, 0);
    }
}

static int run(struct server *server, const struct options *options, struct problem *problem)
{
    struct config config;
    int status = EXIT_USAGE;

    if (config_load(&config, options->config, problem) == 0) {
        warn_of_missing_folders(&config);
        server->core.config = &config;
        status = open_state(server, options->state, problem) < 0 ||
                         launcher_await(server->launcher.fd, problem) < 0 ||
                         listen_and_serve(server, options, problem) < 0
                     ? EXIT_FAILURE
                     : EXIT_SUCCESS;
        server->core.config = NULL;
    }
    database_close(server->core.store);
    config_release(&config);
    return status;
}

int broker_main(int argc, char **argv, const struct sandbox_step *steps)
{
    struct server server = {0};
    struct options options;
    struct problem problem = {"no arguments"};

    int result = argc > 0 ? options_parse(&options, argv, &problem) : -EINVAL;
    if (result != 0)
        return result < 0 ? complain(&problem, EXIT_USAGE) : finish_output();

    fill_standard_descriptors();
    server.max_clients = claim_descriptors();
    result = getrandom(&server.core.instance, sizeof server.core.instance, 0) < 0
                 ? negative_errno()
                 : launcher_start(steps, argv, options.cgroup);
    if (result < 0) {
        problem_system(&problem, result, "cannot start the sandbox's launcher");
        return complain(&problem, EXIT_FAILURE);
    }
    server.launcher.fd = result;

    int status = run(&server, &options, &problem);
    close(server.launcher.fd);
    return status == EXIT_SUCCESS ? status : complain(&problem, status);
}
