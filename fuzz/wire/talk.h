/* Plays dialogues against a real broker in a range, and judges what can be seen from outside. */
#pragma once

#include "fuzz/model/step.h"
#include "fuzz/oracle/answer.h"
#include "runner/service/service.h"

enum {
    TALK_MOST_INPUT = 4096,
    TALK_MOST_STEPS = 64,
    TALK_MOST_JOBS = 4096,
    TALK_FEATURES = 4096,
    TALK_OPS = 7,
};

extern const char *const talk_ops[TALK_OPS];

/* It outlasts a broker, and the process that an oracle aborts. */
struct tally_of_talk {
    int64_t accepted[TALK_OPS];
    bool seen[TALK_FEATURES]; /* kinds of exchange, which stand in for coverage */
    int64_t features;
    _Atomic bool stopping; /* the time is up: no further request is sent */
};

struct known_job {
    const char *tenant;
    const struct node *submit;
    int64_t attempt;
    bool final; /* it was seen to have ended in a way that may not be retried */
};

struct talk {
    struct session *session;
    struct tally_of_talk *tally;
    const char *probe;
    const struct node *config;
    int64_t patience_ms;
    uint64_t dialogues;
    bool proven; /* a valid dialogue has worked */
    bool completed;

    struct buffer log; /* the end of what the broker has printed */
    struct line {
        int fd;
        const char *tenant; /* after hello */
        bool refused;       /* its last request, so the broker may hang up */
    } lines[STEP_CLIENTS];
    struct known_job *jobs;
    size_t job_count;
};

/* talk.c */

/* Starts the broker, and fails unless one valid dialogue works. */
int talk_begin(struct talk *talk, struct problem *problem);

/* A broken oracle aborts. The session must end before it knows TALK_MOST_JOBS jobs. */
void talk_play(struct talk *talk, const char *dialogue, size_t size);

extern const char talk_valid_dialogue[];

/* line.c: the connections. None of these judges more than whether the broker lives. */

int line_open(struct talk *talk, struct line *line, struct problem *problem);
void line_send(struct talk *talk, const struct line *line, const char *bytes, size_t size);

/* Reads one frame's body. Returns 1, 0 at the stream's end, or -ETIMEDOUT. */
int line_receive(struct talk *talk, const struct line *line, struct buffer *body, int64_t most_ms);

/* Fails an oracle if the broker has died, which it is given `most_ms` to do, or logged a token. */
void line_judge_broker(struct talk *talk, int64_t most_ms);

bool line_has_token(const struct talk *talk, const struct buffer *bytes);
