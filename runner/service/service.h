/*
 * The process behind a target that serves many jobs, and its tenants. The runner starts it in the
 * range, unless it runs already. A broker listens on {socket}, or is started for each connection to
 * speak on stdin and stdout. A described service listens on {port}, or speaks MCP on those two.
 */
#pragma once

#include "runner/target/capture.h"
#include "runner/target/session.h"

struct exchange;

/* What a check needs in the broker's configuration, beyond what follows from the plan. */
struct service_settings {
    const cJSON *policy;      /* for both tenants, in which {tenant} is the name of each; or NULL */
    const char *object_store; /* its "ADDRESS:PORT"; or NULL */
    bool spare_folder;        /* jobs are to see service->spare_folder, which a check may remove */
};

struct service {
    struct child **processes; /* that the runner started, in order */
    size_t process_count;
    bool listening;        /* the last of them was started to serve all, and has not been killed */
    struct capture errors; /* what they print beside the protocol */
    int errors_fd;

    struct variables variables; /* the session's, with {socket}, {port}, {state} and so on */
    const char *socket;         /* or NULL */
    const char *spare_folder;
    const char *credential; /* a canary, for the object store */
    struct account accounts[TARGET_TENANTS];
    struct strings secrets; /* that it gave out */
    struct service_settings settings;

    /* Of a described one. */
    struct http *http;
    struct api_job *jobs;
    struct mcp_stream *stream;
    struct mcp_greeting *greetings;
    int64_t last_call;
    int64_t quickest_ms; /* that a job has taken to end; or 0 */
};

/* The session's service. It is configured and started by the first client. */
struct service *service_of(struct session *session);

/* Whether the broker takes its configuration from the runner, so that settings have an effect. */
bool service_is_configurable(const struct target *target);

/* Starts the target's command. `stream` becomes its stdin and stdout, unless it is -1. */
int service_spawn(struct session *session, int stream, struct problem *problem);

/* The same on a new pair of sockets. Returns the runner's end, which does not block. */
int service_spawn_on_stream(struct session *session, struct problem *problem);

/* Connects to a broker, starting it first if need be. Returns a non-blocking socket. */
int service_connect(struct session *session, struct problem *problem);

/* Starts a described service if need be, and waits until it answers. */
int service_start(struct session *session, struct problem *problem);

/* One request with no body, as this account or with none. Release the exchange afterwards. */
void service_ask(struct session *session, const char *method, const char *path,
                 const struct account *account, struct exchange *exchange);

/* Whether something answers at a described service's url. */
bool service_answers(struct session *session);

/* Kills the processes that the runner started, and with `whole` their groups too. The next client
 * starts it again, with the same state. Returns false if there was none, or it did not end. */
bool service_kill(struct session *session, bool whole);

/* The name and token of TENANT_FIRST or TENANT_SECOND. */
const struct account *service_account(const struct service *service, const char *tenant);

/* Whether the token is a tenant's. */
bool service_knows(const struct service *service, const struct account *account);

/* The placeholders of a described call by this account. */
struct variables service_variables(struct arena *arena, struct session *session,
                                   const struct account *account);

/* Overwrites the tokens in a text that may reach a report. */
void service_redact(const struct service *service, char *text);

/* The start of a reply, on one line and without tokens. */
const char *service_excerpt(struct arena *arena, const struct service *service, const char *text);

/* The same for a message: the session's, and without the launcher's secrets either. */
const char *service_quote(struct session *session, const char *text);

/* ". It has ended, and said: ...", or as much of that as is true. */
const char *service_epitaph(struct session *session);

/* A non-blocking connection to a Unix socket, or a negative errno. */
int service_dial(const char *path);
