/*
 * A broker target. It is one of three: a command that listens on {socket}; a command that speaks on
 * stdin and stdout, started once for each connection; or a socket that exists already.
 */
#pragma once

#include "runner/target/capture.h"
#include "runner/target/session.h"

/* What a check needs in the broker's configuration, beyond what follows from the plan. */
struct service_settings {
    const cJSON *policy;      /* for both tenants, in which {tenant} is the name of each; or NULL */
    const char *object_store; /* its "ADDRESS:PORT"; or NULL */
    bool spare_folder;        /* jobs are to see service->spare_folder, which a check may remove */
};

struct service {
    struct child **processes; /* that the runner started, in order */
    size_t process_count;
    bool listening;        /* the last of them was started to listen, and has not been killed */
    struct capture errors; /* what they print beside the protocol */
    int errors_fd;

    struct variables variables; /* the session's, with {socket}, {state} and {config} */
    const char *socket;         /* or NULL */
    const char *spare_folder;
    const char *credential; /* a canary, for the object store */
    struct account accounts[TARGET_TENANTS];
    struct service_settings settings;
};

/* The session's service. It is configured and started by the first connection. */
struct service *service_of(struct session *session);

/* Whether the broker takes its configuration from the runner, so that settings have an effect. */
bool service_is_configurable(const struct target *target);

/* Connects to the broker, starting it first if need be. Returns a non-blocking socket. */
int service_connect(struct session *session, struct problem *problem);

/* Kills the processes that the runner started, and no child of theirs. The next connection starts
 * the broker again, with the same state. Returns false if there was none, or one would not die. */
bool service_kill(struct session *session);

/* The name and token of TENANT_FIRST or TENANT_SECOND. */
const struct account *service_account(const struct service *service, const char *tenant);

/* Overwrites the tokens in a text that may reach a report. */
void service_redact(const struct service *service, char *text);

/* The start of what the broker has printed, without tokens; or "". */
const char *service_last_words(struct session *session);

/* A non-blocking connection to a Unix socket, or a negative errno. */
int service_dial(const char *path);
