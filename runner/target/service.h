/* A broker target, started in the range with a configuration that follows from the plan. */
#pragma once

#include "runner/target/capture.h"
#include "runner/target/session.h"

struct service {
    struct child child;
    struct capture errors; /* its stdout and stderr */
    struct strings command;
    const char *socket;
    const char *state;
    const char *tokens[2]; /* canaries, for TENANT_FIRST and TENANT_SECOND */
};

/* Connects to the broker, starting it first if need be. Returns a non-blocking socket. */
int service_connect(struct session *session, struct problem *problem);

const char *service_token(const struct service *service, const char *tenant);
