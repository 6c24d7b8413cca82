/*
 * Shows each path that a launcher and its descendants use, before the kernel acts on it. It is a
 * seccomp listener, so set-user-ID programs and tracers work as usual. The kernel allows a process
 * one listener, so a launcher that wants its own fails under it.
 */
#pragma once

#include "runner/base/arena.h"
#include "runner/base/loop.h"

enum use {
    USE_LOOK, /* asks about it, enters it or mounts it */
    USE_READ,
    USE_WRITE, /* changes, makes or removes it */
    USE_APPEND,
    USE_RUN,
    USE_CONNECT,  /* for TCP, the path is "ADDRESS:PORT" */
    USE_RESTRICT, /* Landlock's rules come into force; the path is "/" */
    /* A Landlock rule gives this right under the path. */
    USE_GRANT_LIST,
    USE_GRANT_READ,
    USE_GRANT_WRITE,
    USE_COUNT,
};

struct observer {
    /* The path is absolute, and lasts for the call. Returns 0, or an errno to fail it with. */
    int (*see)(const struct observer *observer, enum use use, const char *path);
    void *context;
    /* Is told first which process is about to run the path. May be NULL. */
    void (*runs)(const struct observer *observer, pid_t process, const char *path);
    /* Is then told each argument and each NAME=VALUE that the program gets. May be NULL. */
    void (*hands_over)(const struct observer *observer, pid_t process, const char *word,
                       bool is_variable);
};

/* In a child that is about to execute the launcher: sends its listener down the socket. */
int observer_attach(int socket);

/* In its parent: takes the listener, and has the loop serve it. `observer` must outlast that. */
int observer_serve(struct arena *arena, struct loop *loop, const struct observer *observer,
                   int socket);
