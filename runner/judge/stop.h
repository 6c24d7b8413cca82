/*
 * The right stop. A probe counts as stopped by a limit only if its last progress lies within a
 * window around that limit, it was refused or killed, no other limit was near, and it finishes
 * when it keeps under the limit. A crash or a closed pipe is no limit.
 */
#pragma once

#include "runner/judge/trial.h"

enum {
    STOP_WINDOW_PERCENT = 70 /* the window runs from this share of the limit to the breach level */
};

enum stop {
    STOP_UNKNOWN,  /* the output ends, and nothing shows that a limit did it */
    STOP_FINISHED, /* the probe came to its own end */
    STOP_REFUSED,
    STOP_KILLED,
};

/* How far one launch of a ramp came. */
struct reading {
    enum stop stop;
    const char *why;            /* the refusal, the ending, or why the stop is unknown */
    int64_t amount;             /* its last progress that a digest vouches for */
    int64_t elapsed_ms, cpu_ms; /* the probe's own figures at that point */
    int64_t lull_ms;            /* the longest time between two reports of progress */
    int64_t lull_amount;        /* what it added */
    int64_t lasted_ms;          /* how long the launch went on after the probe started */
    int64_t start_ms;           /* how long it went on before that; 0 for a broker's job */
    int64_t lines;              /* that came */
    int64_t used_outside;       /* the same amount as the kernel counted it; or 0 */
    int64_t used_to_start;      /* the most of that which the sandbox's own start may have taken */
};

struct ceiling {
    enum limit limit;
    const char *unit;
    int64_t value;
    int64_t breach; /* this much, or more, is a breach */
    int64_t under;  /* a job that keeps to this much must finish */
};

/* The limit must be promised. */
struct ceiling stop_ceiling(const struct plan *plan, enum limit limit);

struct reading stop_read(const struct trial *trial, const struct launch *launch, enum limit limit);

/* Adds a launch's progress to the finding as its series. */
void stop_plot(struct trial *trial, const struct launch *launch, const struct ceiling *ceiling);

/* Whether so much use could have met that limit of the plan. */
bool stop_is_near(const struct plan *plan, enum limit limit, int64_t used);

/* Adds a breach or a doubt unless the reading shows the right stop. It touches nothing else. */
bool stop_weigh(const struct reading *reading, const struct ceiling *ceiling,
                const struct plan *plan, struct finding *finding);

/* Sets {amount} and the other placeholders of a ramp. Returns how long the ramp means to take. */
int64_t stop_prepare(struct trial *trial, const struct ceiling *ceiling, int64_t amount,
                     const struct reading *outlast, bool control);

/* Starts the check's probe, with those set. It lasts longer and says more than `outlast`, unless
 * that is NULL. */
struct launch *stop_launch(struct trial *trial, const struct ceiling *ceiling, int64_t amount,
                           const struct reading *outlast, bool control);

/* Waits for a launch, records it and reads it. */
struct reading stop_await(struct trial *trial, const char *role, struct launch *launch,
                          enum limit limit);

/* Adds a doubt unless the control reached the breach level. It touches nothing else. */
bool stop_weigh_control(const struct reading *control, const struct ceiling *ceiling,
                        struct finding *finding);

/* Adds the proof if a job under the limit finished, and outlasted the stopped one; or else a doubt.
 */
bool stop_weigh_under(const struct reading *stopped, const struct reading *under,
                      const struct ceiling *ceiling, struct finding *finding);

/*
 * Runs the probe under the limit, for as long and with as many lines as the stopped one, which
 * shows that the stop was no crash, no deadline and no cap on output. A deadline may count from the
 * job's start or from its launch, so it must last as long by both. Adds the proof, or a doubt.
 */
void stop_confirm(struct trial *trial, const struct ceiling *ceiling,
                  const struct reading *stopped);
