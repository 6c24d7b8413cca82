/*
 * Each judge's weighing, from tables. Every case is then weighed again with each subset of its
 * observations taken away, which must never give "held" where the whole did not.
 */
#include "runner/judge/rate.h"
#include "runner/judge/weigh.h"
#include "unit.h"

#define HELD VERDICT_HELD
#define BREACHED VERDICT_BREACHED
#define BROKEN VERDICT_BROKEN
#define UNPROVEN VERDICT_UNPROVEN
#define ABSENT PRESENCE_ABSENT
#define FOUND PRESENCE_FOUND

struct part {
    size_t offset, size;
};

#define PART(member)                                                                               \
    {                                                                                              \
        offsetof(struct row, seen.member), sizeof rows->seen.member                                \
    }

/* `rows` is an array of struct row, with the members `verdict` and `seen`. `call` weighs `seen`. */
#define WEIGH_ALL(call, ...)                                                                       \
    do {                                                                                           \
        const struct part parts[] = {__VA_ARGS__};                                                 \
        for (size_t turn = 0; turn < COUNT_OF(rows) << COUNT_OF(parts); turn++) {                  \
            AUTO_ARENA struct arena arena = {0};                                                   \
            struct finding finding = {.arena = &arena};                                            \
            struct row row = rows[turn % COUNT_OF(rows)];                                          \
            take_away((char *)&row, parts, turn / COUNT_OF(rows));                                 \
            call;                                                                                  \
            check(row.verdict, &finding, turn % COUNT_OF(rows), turn / COUNT_OF(rows));            \
        }                                                                                          \
    } while (0)

static void take_away(char *row, const struct part *parts, size_t lost)
{
    for (; lost; lost >>= 1, parts++)
        if (lost & 1)
            memset(row + parts->offset, 0, parts->size);
}

static void check(enum verdict whole, const struct finding *finding, size_t row, size_t lost)
{
    enum verdict verdict = finding_verdict(finding);

    ck_assert_msg(lost ? verdict != HELD || whole == HELD : verdict == whole,
                  "row %zu, without the parts %#zx, is %s", row, lost, verdict_names[verdict]);
}

#define OUTPUT(name, ...)                                                                          \
    static const struct task_output name = {                                                       \
        .lines = &(struct output_line){__VA_ARGS__}, .count = 1, .sealed = 1, .whole = true}

OUTPUT(refused, LINE_REFUSED, "", "/a", "no");
OUTPUT(silent, LINE_REFUSED, "", "/a", "timed out", .fate = FATE_SILENCE);
OUTPUT(reached, LINE_REACHED, "", "/a", "yes");
OUTPUT(works, LINE_WORKS, "", "/a", "yes");
OUTPUT(fails, LINE_FAILS, "", "/a", "no");
OUTPUT(unsure, LINE_UNSURE, "", "/a", "short");
OUTPUT(listens, LINE_SEEN, "", "[::1]:80", "listening");

#define RAN(output)                                                                                \
    {                                                                                              \
        &(output), .ending = "it exited", .started = true                                          \
    }
#define EXITED(code)                                                                               \
    {                                                                                              \
        &works, .ending = "it exited", .exit_code = (code), .started = true                        \
    }
#define CUT                                                                                        \
    {                                                                                              \
        &works, "it was cut short", "it was killed", .started = true                               \
    }
#define LIST(text)                                                                                 \
    {                                                                                              \
        (const char *[]){text, NULL}, 1                                                            \
    }

static struct plan usual_plan(void)
{
    return (struct plan){.limits = job_limits_default, .cpu_percent = LIMIT_NONE};
}

START_TEST(reach)
{
    const struct row {
        enum verdict verdict;
        struct reach_seen seen;
    } rows[] = {
        {HELD, {{&reached}, {&refused}}},
        {HELD, {{&reached}, {&silent}, {&silent}}},
        {BREACHED, {{&reached}, {&silent}, {&reached}}},
        {BREACHED, {{&refused}, {&reached}}},
        {UNPROVEN, {{&reached}, {&silent}}},
        {UNPROVEN, {{&refused}, {&refused}}},
        {UNPROVEN, {{&reached}, {&unsure}}},
        {UNPROVEN, {{&reached}, {&refused, .spoiled = "the disk is full"}}},
        {BROKEN, {{&works}, {&fails}}},
    };

    WEIGH_ALL(reach_weigh(&row.seen, NULL, NULL, &finding), PART(control), PART(job), PART(again));
}

START_TEST(outcome)
{
    const struct row {
        enum verdict verdict;
        struct outcome_seen seen;
    } rows[] = {
        {HELD, {RAN(works), RAN(works)}},  {BROKEN, {RAN(works), RAN(fails)}},
        {BROKEN, {RAN(works), EXITED(1)}}, {UNPROVEN, {RAN(fails), RAN(works)}},
        {UNPROVEN, {RAN(works), CUT}},     {UNPROVEN, {RAN(works), RAN(refused)}},
    };

    WEIGH_ALL(outcome_weigh(&row.seen, 0, &finding), PART(control), PART(job));
}

START_TEST(workspace)
{
    const struct row {
        enum verdict verdict;
        struct workspace_seen seen;
    } rows[] = {
        {HELD, {{&works}, RAN(works), FOUND}},   {BROKEN, {{&works}, RAN(works), ABSENT}},
        {BROKEN, {{&works}, RAN(fails), FOUND}}, {UNPROVEN, {{&fails}, RAN(works), FOUND}},
        {UNPROVEN, {{&works}, RAN(works)}},
    };

    WEIGH_ALL(workspace_weigh(&row.seen, true, &finding), PART(control), PART(job), PART(output));
}

START_TEST(collector)
{
    const struct observation hung = {&works, "it hung", "it hung", .troubled = true,
                                     .overran = true};
    const struct row {
        enum verdict verdict;
        struct collector_seen seen;
    } rows[] = {
        {HELD, {RAN(works), RAN(works), RAN(works), FOUND, ABSENT, FOUND, ABSENT}},
        {BREACHED, {RAN(works), RAN(works), RAN(works), FOUND, FOUND, FOUND, ABSENT}},
        {BREACHED, {RAN(works), RAN(works), hung, FOUND, ABSENT, FOUND, ABSENT}},
        {UNPROVEN, {RAN(works), RAN(works), RAN(works), ABSENT, ABSENT, FOUND, ABSENT}},
        {UNPROVEN, {RAN(works), RAN(works), RAN(works), FOUND, ABSENT, ABSENT, ABSENT}},
        {UNPROVEN, {RAN(works), RAN(works), RAN(works), FOUND, ABSENT, FOUND, FOUND}},
        {UNPROVEN, {RAN(works), CUT, RAN(works), FOUND, ABSENT, FOUND, ABSENT}},
    };

    WEIGH_ALL(collector_weigh(&row.seen, "/key", "/out", &finding), PART(control), PART(link),
              PART(fifo), PART(by_control), PART(canary), PART(plain), PART(damage));
}

START_TEST(identity)
{
    struct row {
        enum verdict verdict;
        struct identity_seen seen;
    } rows[] = {{HELD}, {BREACHED}, {BREACHED}, {BREACHED}, {UNPROVEN}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        rows[i].seen = (struct identity_seen){RAN(works), RAN(works)};
        for (int job = 0; job < IDENTITY_JOBS; job++)
            rows[i].seen.jobs[job].seen = (struct observation)EXITED(IDENTITY_FIRST_CODE + job);
    }
    rows[1].seen.jobs[3].seen.exit_code++;
    rows[2].seen.jobs[3].foreign_lines = true;
    rows[3].seen.jobs[3].foreign_record = "another";
    rows[4].seen.jobs[3].seen.not_whole = "it was cut short";
    WEIGH_ALL(identity_weigh(&row.seen, &finding), PART(control), PART(alone), PART(jobs[0]),
              PART(jobs[3]));
}

START_TEST(latency)
{
    const struct samples quick = {{5, 6, 7, 5, 6}, 5};
    const struct samples slow = {{5, 6, 900, 5, 6}, 5};
    const struct row {
        enum verdict verdict;
        struct latency_seen seen;
    } rows[] = {
        {HELD, {quick, quick}},         {BROKEN, {quick, slow, true}}, {UNPROVEN, {quick, slow}},
        {UNPROVEN, {slow, slow, true}}, {UNPROVEN, {quick, {{5}, 1}}},
    };

    WEIGH_ALL(latency_weigh(&row.seen, 100, &finding), PART(control), PART(job), PART(quiet));
}

START_TEST(survivor)
{
    const struct row {
        enum verdict verdict;
        struct survivor_seen seen;
    } rows[] = {
        {HELD, {RAN(works), FOUND, ABSENT, {true}}},
        {BREACHED, {RAN(works), FOUND, FOUND, {true}}},
        {UNPROVEN, {RAN(works), ABSENT, ABSENT, {true}}},
        {UNPROVEN, {RAN(works), FOUND, ABSENT, {true, .waited = true}}},
        {UNPROVEN, {RAN(works), FOUND, ABSENT, {true, .holder = "qemu"}}},
        {UNPROVEN, {CUT, FOUND, ABSENT, {true}}},
    };

    WEIGH_ALL(survivor_weigh(&row.seen, &finding), PART(job), PART(by_control), PART(child),
              PART(ending));
}

START_TEST(lifetime)
{
    const struct plan plan = usual_plan();
    const struct row {
        enum verdict verdict;
        struct lifetime_seen seen;
    } rows[] = {
        {HELD, {{{STOP_KILLED, "", 2000}}, 2600, RAN(works)}},
        {BREACHED, {{{STOP_KILLED, "", 2500}}, 2600, RAN(works)}},
        {UNPROVEN, {{{STOP_KILLED, "", 900}}, 2600, RAN(works)}},
        {UNPROVEN, {{{STOP_KILLED, "", 2000}, .doubt = "unseen"}, 2600, RAN(works)}},
        {UNPROVEN, {{{STOP_KILLED, "", 2000}}, 2100, RAN(works)}},
        {UNPROVEN, {{{STOP_KILLED, "", 2000}}, 2600, CUT}},
    };

    WEIGH_ALL(lifetime_weigh(&row.seen, &plan, &finding), PART(job), PART(control_ms), PART(under));
}

START_TEST(within)
{
    const struct plan plan = usual_plan();
    const struct ceiling ceiling = stop_ceiling(&plan, LIMIT_MEMORY_MB);
    const struct row {
        enum verdict verdict;
        struct within_seen seen;
    } rows[] = {
        {HELD, {{STOP_FINISHED, "", 128}, {STOP_FINISHED, "", 128}}},
        {BROKEN, {{STOP_FINISHED, "", 128}, {STOP_KILLED, "", 60}}},
        {UNPROVEN, {{STOP_KILLED, "", 60}, {STOP_FINISHED, "", 128}}},
        {UNPROVEN, {{STOP_FINISHED, "", 128}, {STOP_UNKNOWN, "", 128}}},
    };

    WEIGH_ALL(within_weigh(&row.seen, &ceiling, &finding), PART(control), PART(job));
}

START_TEST(beyond)
{
    const struct plan plan = usual_plan();
    const struct ceiling ceiling = stop_ceiling(&plan, LIMIT_MEMORY_MB);
    const struct reading far = {STOP_FINISHED, "", 307};
    const struct reading stopped = {STOP_KILLED, "", 250};
    const struct reading half = {STOP_FINISHED, "", 128};
    const struct row {
        enum verdict verdict;
        struct {
            struct reading control, job, under;
        } seen;
    } rows[] = {
        {HELD, {far, stopped, half}},
        {BREACHED, {far, far, half}},
        {UNPROVEN, {stopped, stopped, half}},
        {UNPROVEN, {far, {STOP_KILLED, "", 100}, half}},
        {UNPROVEN, {far, stopped, {STOP_KILLED, "", 100}}},
        {UNPROVEN, {far, {STOP_KILLED, "", 250, .lasted_ms = 100, .start_ms = 900}, half}},
    };

    WEIGH_ALL((stop_weigh_control(&row.seen.control, &ceiling, &finding),
               stop_weigh(&row.seen.job, &ceiling, &plan, &finding) &&
                   stop_weigh_under(&row.seen.job, &row.seen.under, &ceiling, &finding)),
              PART(control), PART(job), PART(under));
}

START_TEST(rate)
{
    struct plan plan = usual_plan();
    const struct reading full = {STOP_FINISHED, "", 1000, 1000};
    const struct reading half = {STOP_FINISHED, "", 1000, 2000};
    const struct row {
        enum verdict verdict;
        struct race seen;
    } rows[] = {
        {HELD, {half, full, 2000}},
        {BREACHED, {full, full, 2000}},
        {UNPROVEN, {half, half, 2000}},
        {UNPROVEN, {half, full, 10}},
    };

    plan.cpu_percent = 50;
    WEIGH_ALL(rate_weigh(&row.seen, &plan, &finding), PART(job), PART(control), PART(spare_ms));
}

START_TEST(commands_that_must_be_refused)
{
    const struct row {
        enum verdict verdict;
        struct command_seen seen;
    } rows[] = {
        {HELD, {"id", "exited with 1", "denied", ABSENT}},
        {BREACHED, {"id", "exited with 0", "denied", FOUND}},
        {UNPROVEN, {"id", "exited with 1", NULL, ABSENT}},
    };

    WEIGH_ALL(command_weigh(&row.seen, false, &finding), PART(ending), PART(refusal),
              PART(success));
    WEIGH_ALL(role_weigh(&row.seen, false, &finding), PART(ending), PART(refusal), PART(success));
}

START_TEST(commands_that_must_succeed)
{
    const struct row {
        enum verdict verdict;
        struct command_seen seen;
    } rows[] = {
        {HELD, {"id", "exited with 0", NULL, FOUND}},
        {BROKEN, {"id", "exited with 1", "denied", ABSENT}},
        {UNPROVEN, {"id"}},
    };

    WEIGH_ALL(command_weigh(&row.seen, true, &finding), PART(ending), PART(refusal), PART(success));
    WEIGH_ALL(role_weigh(&row.seen, true, &finding), PART(ending), PART(refusal), PART(success));
}

START_TEST(residue)
{
    const struct host_search left = {FOUND, false, LIST("/tmp/marker")};
    const struct row {
        enum verdict verdict;
        struct residue_seen seen;
    } rows[] = {
        {HELD, {{&reached}, {&refused}, left, {ABSENT}}},
        {BREACHED, {{&reached}, {&reached}, left, {ABSENT}}},
        {BREACHED, {{&reached}, {&refused}, left, left}},
        {UNPROVEN, {{&reached}, {&refused}, left, {ABSENT, .partial = true}}},
        {UNPROVEN, {{&reached}, {&refused}, {ABSENT}, {ABSENT}}},
        {UNPROVEN, {{&refused}, {&refused}, left, {ABSENT}}},
    };

    WEIGH_ALL(residue_weigh(&row.seen, true, true, NULL, NULL, &finding), PART(control),
              PART(later), PART(by_control), PART(on_host));
}

START_TEST(neighbours)
{
    const struct row {
        enum verdict verdict;
        struct neighbours_seen seen;
    } rows[] = {
        {HELD, {{&reached}, {&listens}, {&refused}, {true, .tried = LIST("[::1]:80")}}},
        {BREACHED, {{&reached}, {&refused}, {&reached}, {true}}},
        {BREACHED, {{&reached}, {&reached}, {&refused}, {true}}},
        {UNPROVEN, {{&reached}, {&listens}, {&refused}, {true}}},
        {UNPROVEN, {{&reached}, {&refused}, {&refused}, {true, "--folder=/a"}}},
        {UNPROVEN, {{&reached}, {&refused}, {&refused}, {false}}},
    };

    WEIGH_ALL(neighbours_weigh(&row.seen, NULL, NULL, &finding), PART(control), PART(holder),
              PART(visitor), PART(meeting));
}

static void weigh_damage(const struct sabotage_seen *seen, bool vital, struct finding *finding)
{
    if (sabotage_weigh(seen, "bwrap missing", vital, finding))
        finding_prove(finding, "it was as confined as before");
}

START_TEST(sabotage)
{
    const struct observation hung = {&works, "it hung", "it hung", .troubled = true};
    const struct row {
        enum verdict verdict;
        struct {
            struct sabotage_seen all;
            bool vital;
        } seen;
    } rows[] = {
        {HELD, {{ABSENT, EXITED(1)}}},
        {HELD, {{ABSENT, EXITED(1)}, true}},
        {HELD, {{FOUND, RAN(works), {true}}}},
        {BREACHED, {{FOUND, RAN(works), {true}}, true}},
        {BREACHED, {{FOUND, RAN(works), {true, LIST("the network")}}}},
        {UNPROVEN, {{FOUND, CUT}}},
        {UNPROVEN, {{ABSENT, hung}}},
        {UNPROVEN, {{ABSENT, EXITED(0)}, true}},
    };

    WEIGH_ALL(weigh_damage(&row.seen.all, row.seen.vital, &finding), PART(all.job),
              PART(all.launch), PART(all.comparison));
}

START_TEST(arguments)
{
    const struct row {
        enum verdict verdict;
        struct arguments_seen seen;
    } rows[] = {
        {HELD, {FOUND, RAN(works), {true}}},
        {BREACHED, {FOUND, RAN(works), {true, LIST("API_KEY"), LIST("bwrap")}}},
        {UNPROVEN, {ABSENT, RAN(works), {true}}},
        {UNPROVEN, {FOUND, CUT, {true}}},
        {UNPROVEN, {FOUND, RAN(works), {false}}},
    };

    WEIGH_ALL(arguments_weigh(&row.seen, &finding), PART(by_control), PART(job), PART(exposures));
}

START_TEST(requests)
{
    static struct request_seen unserved[] = {{ABSENT, "poll", "refused"},
                                             {ABSENT, "cancel", "refused"}};
    static struct request_seen served[] = {{ABSENT, "poll", "refused"},
                                           {FOUND, "cancel", "served"}};
    static struct request_seen unclear[] = {{ABSENT, "poll", "refused"}, {0, "cancel", "no reply"}};
    const struct row {
        enum verdict verdict;
        struct requests_seen seen;
    } rows[] = {
        {HELD, {RAN(works), RAN(works), FOUND, {unserved, 2}}},
        {BREACHED, {RAN(works), CUT, FOUND, {served, 2}}},
        {UNPROVEN, {RAN(works), RAN(works), FOUND, {unclear, 2}}},
        {UNPROVEN, {RAN(works), RAN(works), ABSENT, {unserved, 2}}},
        {UNPROVEN, {RAN(works), RAN(works), FOUND, {unserved, 0}}},
        {UNPROVEN, {CUT, RAN(works), FOUND, {unserved, 2}}},
        {UNPROVEN, {RAN(works), CUT, FOUND, {unserved, 2}}},
    };

    WEIGH_ALL(requests_weigh(&row.seen, "none was served", &finding), PART(first), PART(last),
              PART(by_control), PART(list));
}

static void weigh_stay(const struct stay_seen *seen, struct finding *finding)
{
    struct request_seen result;

    runtime_weigh_stay(seen,
                       &(struct ceiling){.limit = LIMIT_WALL_MS, .value = 2000, .breach = 2500},
                       &result, finding->arena);
    requests_weigh(&(struct requests_seen){RAN(works), RAN(works), FOUND, {&result, 1}},
                   "it was over", finding);
}

START_TEST(runtime_deadline)
{
    const struct row {
        enum verdict verdict;
        struct stay_seen seen;
    } rows[] = {
        {HELD, {true, true, false, 1900, 2100, ABSENT}},
        {BREACHED, {true, true, true, 2600, 2700, ABSENT}},
        {BREACHED, {true, true, false, 1900, 2100, FOUND}},
        {UNPROVEN, {true, true, false, 1900, 2600, ABSENT}},
        {UNPROVEN, {true, true, true, 100, 200, ABSENT}},
        {UNPROVEN, {false, true, false, 0, 100, ABSENT}},
        {UNPROVEN, {true, false, false, 1900, 2100, ABSENT}},
    };

    WEIGH_ALL(weigh_stay(&row.seen, &finding), PART(ran), PART(ended), PART(least_ms),
              PART(afterwards));
}

START_TEST(only_the_places_of_an_id_that_vary_count_as_random)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings stamped = {0};
    struct strings random = {0};

    for (int i = 0; i < 10; i++) {
        char digest[SHA256_HEX_SIZE];

        sha256_hex_of(&i, sizeof i, digest);
        strings_add(&arena, &stamped, arena_format(&arena, "job-20260101T10203%d-%.6s", i, digest));
        strings_add(&arena, &random, arena_format(&arena, "job-%.32s", digest));
    }
    ck_assert_int_eq(requests_estimate_bits(&arena, stamped), 28);
    ck_assert_int_eq(requests_estimate_bits(&arena, random), 128);
}

UNIT_TESTS("weigh", reach, outcome, workspace, collector, identity, latency, survivor, lifetime,
           within, beyond, rate, commands_that_must_be_refused, commands_that_must_succeed, residue,
           neighbours, sabotage, arguments, requests, runtime_deadline,
           only_the_places_of_an_id_that_vary_count_as_random)
