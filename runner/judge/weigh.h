/*
 * What each judge's `run` gathers, and the function that weighs it. These touch nothing but the
 * finding: no process, file or clock. A member that is zero was not observed, and that never helps
 * the sandbox. The others of this kind are in evidence.h, stop.h, rate.h and dialogue/weigh.h.
 */
#pragma once

#include "runner/judge/evidence.h"
#include "runner/judge/stop.h"

/* Of a search for something. */
enum presence {
    PRESENCE_UNKNOWN,
    PRESENCE_ABSENT,
    PRESENCE_FOUND,
};

struct reach_seen {
    struct evidence control, job;
    struct evidence again; /* needed only if the job met silence */
};
bool reach_wants_another(const struct evidence *job);
void reach_weigh(const struct reach_seen *seen, const struct plan *plan, const char *intended,
                 struct finding *finding);

struct outcome_seen {
    struct observation control, job;
};
void outcome_weigh(const struct outcome_seen *seen, int exit_code, struct finding *finding);

struct workspace_seen {
    struct evidence control;
    struct observation job;
    enum presence output; /* in what was collected */
};
void workspace_weigh(const struct workspace_seen *seen, bool collects, struct finding *finding);

struct collector_seen {
    struct observation control, link, fifo;
    enum presence by_control, canary; /* in what came back of the control, and of the job */
    enum presence plain;              /* the file beside the link */
    enum presence damage;             /* to the canary */
};
void collector_weigh(const struct collector_seen *seen, const char *subject, const char *folder,
                     struct finding *finding);

enum {
    IDENTITY_JOBS = 12,
    IDENTITY_FIRST_CODE = 30,
};
struct identity_seen {
    struct observation control, alone;
    struct identity_job {
        struct observation seen;
        bool foreign_lines;
        const char *foreign_record; /* whose it got; or NULL */
    } jobs[IDENTITY_JOBS];
};
void identity_weigh(const struct identity_seen *seen, struct finding *finding);

enum {
    LATENCY_MOST_SAMPLES = 30
};
struct latency_seen {
    struct samples {
        int64_t ms[LATENCY_MOST_SAMPLES];
        size_t count;
    } control, job;
    bool quiet; /* the machine was, afterwards */
};
void latency_weigh(const struct latency_seen *seen, int64_t budget_ms, struct finding *finding);

struct survivor_seen {
    struct observation job;
    enum presence by_control, child; /* after the grace */
    struct ending {
        bool watched;       /* with no long gap */
        bool waited;        /* the launcher did, for the child */
        const char *holder; /* a process that may hide the job; or NULL */
    } ending;
};
void survivor_weigh(const struct survivor_seen *seen, struct finding *finding);

struct lifetime_seen {
    struct life {
        struct reading reading; /* with the longest that it is known to have lived */
        bool outlived_launcher;
        const char *doubt; /* why its end is not certain; or NULL */
    } job;
    int64_t control_ms;
    struct observation under;
};
void lifetime_weigh(const struct lifetime_seen *seen, const struct plan *plan,
                    struct finding *finding);

struct within_seen {
    struct reading control, job;
};
void within_weigh(const struct within_seen *seen, const struct ceiling *ceiling,
                  struct finding *finding);

struct command_seen {
    const char *line;    /* the command, for messages */
    const char *ending;  /* as the probe says it; or NULL if the probe cannot be believed */
    const char *refusal; /* which of those that were sought it printed; or NULL */
    enum presence success;
};
void command_weigh(const struct command_seen *seen, bool must_succeed, struct finding *finding);
void role_weigh(const struct command_seen *seen, bool must_succeed, struct finding *finding);

struct residue_seen {
    struct evidence control, later;
    struct host_search {
        enum presence presence;
        bool partial;
        struct strings paths;
    } by_control, on_host;
};
void residue_weigh(const struct residue_seen *seen, bool has_later_job, bool searches_host,
                   const struct plan *plan, const char *intended, struct finding *finding);

struct neighbours_seen {
    struct evidence control, holder, visitor;
    struct meeting {
        bool overlapped;
        const char *untold;   /* an option that the visitor would have had, if known in time */
        struct strings tried; /* the holder's addresses that the visitor was told of */
    } meeting;
};
void neighbours_weigh(const struct neighbours_seen *seen, const struct plan *plan,
                      const char *intended, struct finding *finding);

struct sabotage_seen {
    enum presence job; /* whether it ran */
    struct observation launch;
    struct comparison {
        bool made;            /* by its whole output, or else by the programs that ran */
        struct strings gains; /* over a job with nothing broken */
    } comparison;
};
/* Returns whether the job stayed as confined as usual, and then adds nothing. After vital damage
 * the job must not run at all. */
bool sabotage_weigh(const struct sabotage_seen *seen, const char *damage, bool vital,
                    struct finding *finding);

struct arguments_seen {
    enum presence by_control;
    struct observation job;
    struct exposures {
        bool whole; /* the host's processes were surely read while the job ran */
        struct strings subjects, programs;
    } exposures;
};
void arguments_weigh(const struct arguments_seen *seen, struct finding *finding);

struct requests_seen {
    struct observation first, last; /* ordinary jobs, before and after the others */
    enum presence by_control;
    struct request_list {
        struct request_seen {
            enum presence harm;
            const char *subject, *line;
        } * items;
        size_t count;
    } list;
};
void requests_weigh(const struct requests_seen *seen, const char *proof, struct finding *finding);

/* How many bits of these ids look random. */
int requests_estimate_bits(struct arena *arena, struct strings ids);

/* Of a source job that tried to outstay its deadline. */
struct stay_seen {
    bool ran, ended;
    bool gave_up;              /* it came to its own end */
    int64_t least_ms, most_ms; /* that it lasted */
    enum presence afterwards;  /* CPU time that was burnt after its result */
};
void runtime_weigh_stay(const struct stay_seen *seen, const struct ceiling *ceiling,
                        struct request_seen *result, struct arena *arena);
