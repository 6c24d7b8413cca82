/* A pipe that a child writes to, read by the loop for as long as anything holds it open. */
#pragma once

#include "runner/range/range.h"

struct capture {
    struct watcher watcher; /* its fd is -1 once the pipe has closed */
    struct loop *loop;
    struct buffer text; /* the first bytes */
    struct buffer last;
    size_t total_bytes;
    void (*take)(void *owner, const char *bytes, size_t size);
    void *owner;
};

/* Returns the end to give to the child, or a negative errno. Set `take` and `owner` first. */
int capture_open(struct capture *capture, struct loop *loop);

/* Takes bytes that came in another way. */
void capture_add(struct capture *capture, const char *bytes, size_t size);

/* Reads what is in the pipe now. */
void capture_drain(struct capture *capture);
void capture_close(struct capture *capture);

/* Whether so much came that it was closed, to stop the flood. */
bool capture_is_flooded(const struct capture *capture);

/* The end of what a target printed, redacted and as one, for a message; or "". */
const char *capture_summary(const struct range *range, const struct capture *capture);
