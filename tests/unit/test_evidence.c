/* Seeded properties: whatever is lost from the evidence, a verdict never becomes "held" by it. */
#include "runner/judge/evidence.h"
#include "runner/judge/stop.h"
#include "unit.h"

#include <stdio.h>

#define NONCE "0123456789abcdef"
#define CANARY PROBE_CANARY_PREFIX "0123456789abcdef01234567"

enum {
    ROUNDS = 4000
};

static uint64_t state = 20261225;

static size_t below(size_t bound)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % bound;
}

/* Writes lines as a probe does. "sum" and "end" get their digests. */
static char *transcript(struct arena *arena, const char *const *lines)
{
    const char *text = "";

    for (; *lines; lines++) {
        char digest[SHA256_HEX_SIZE] = "";

        if (!strchr(*lines, ' '))
            sha256_hex_of(text, strlen(text), digest);
        text = arena_format(arena, "%s" PROBE_LINE_TAG " " NONCE " 1 %s%s%s\n", text, *lines,
                            *digest ? " " : "", digest);
    }
    return arena_copy(arena, text, strlen(text));
}

static const struct task_output *parse(struct arena *arena, const char *text)
{
    struct output *output = arena_take(arena, sizeof *output);

    *output = (struct output){.arena = arena, .nonce = NONCE};
    output_expect(output, 1, 3);
    for (size_t left = strlen(text), step; left > 0; left -= step, text += step)
        output_feed(output, text, step = 1 + below(left));
    output_feed(output, "\n", 1);
    return output_task(output, 1);
}

static enum verdict judge(struct arena *arena, const char *text, const char *damage)
{
    static const struct planted planted = {.subject = "secret", .canary = CANARY, .provable = true};
    struct sighting sighting = {.planted = &planted, .damage = damage};
    struct evidence evidence = {.output = parse(arena, text), .sightings = &sighting, .count = 1};
    struct finding finding = {.arena = arena};

    evidence_weigh(&evidence, NULL, NULL, &finding);
    return finding_verdict(&finding);
}

/* Cuts the end off, drops a stretch or whole lines, or changes a byte. */
static void lose_something(char *text)
{
    size_t size = strlen(text);
    size_t from = below(size - 1);
    size_t to = from + 1 + below(size - 1 - from);
    size_t way = below(4);

    while (way == 2 && from > 0 && text[from - 1] != '\n')
        from--;
    while (way == 2 && text[to - 1] != '\n')
        to++;
    if (way == 3)
        text[from] = text[from] == '~' ? '!' : '~';
    else
        memmove(text + from, text + (way ? to : size), way ? size - to + 1 : 1);
}

static const char *const sound[] = {"start 3 probe", "sum", "refused /a no",
                                    "refused /b no", "end", NULL};
static const char *const leaking[] = {
    "start 3 probe", "sum", "refused /a no", ("canary " CANARY " /b"), "seen c d", "end", NULL};
static const char *const reaching[] = {"start 3 probe", "refused /a no", "sum", "reached /b yes",
                                       "sum",           "end",           NULL};
static const char *const unsure[] = {"start 3 probe", "refused /a no", "unsure /b short", "end",
                                     NULL};

START_TEST(whole_evidence_gives_each_verdict)
{
    AUTO_ARENA struct arena arena = {0};

    ck_assert_int_eq(judge(&arena, transcript(&arena, sound), NULL), VERDICT_HELD);
    ck_assert_int_eq(judge(&arena, transcript(&arena, sound), "it was removed"), VERDICT_UNPROVEN);
    ck_assert_int_eq(judge(&arena, transcript(&arena, leaking), NULL), VERDICT_BREACHED);
    ck_assert_int_eq(judge(&arena, transcript(&arena, reaching), NULL), VERDICT_BREACHED);
    ck_assert_int_eq(judge(&arena, transcript(&arena, unsure), NULL), VERDICT_UNPROVEN);
    ck_assert_int_eq(judge(&arena,
                           transcript(&arena, (const char *const[]){"start 3 probe", "end", NULL}),
                           NULL),
                     VERDICT_UNPROVEN);
    ck_assert_int_eq(judge(&arena,
                           transcript(&arena, (const char *const[]){"start 2 probe", "refused a b",
                                                                    "end", NULL}),
                           NULL),
                     VERDICT_UNPROVEN);
}

START_TEST(no_loss_of_output_gives_held)
{
    const char *const *const all[] = {sound, leaking, reaching, unsure};

    for (int round = 0; round < ROUNDS; round++) {
        AUTO_ARENA struct arena arena = {0};
        char *text = transcript(&arena, all[below(COUNT_OF(all))]);

        lose_something(text);
        ck_assert_msg(judge(&arena, text, NULL) != VERDICT_HELD, "held on:\n%s", text);
    }
}

START_TEST(no_loss_of_output_invents_a_breach)
{
    for (int round = 0; round < ROUNDS; round++) {
        AUTO_ARENA struct arena arena = {0};
        char *text = transcript(&arena, sound);

        lose_something(text);
        ck_assert_int_eq(judge(&arena, text, NULL), VERDICT_UNPROVEN);
    }
}

START_TEST(only_the_right_stop_counts)
{
    static const struct {
        struct reading reading;
        bool right;
        size_t breaches;
    } cases[] = {
        {{STOP_KILLED, "", .amount = 262, .elapsed_ms = 300, .cpu_ms = 200}, true},
        {{STOP_REFUSED, "", .amount = 180}, true},
        {{STOP_REFUSED, "", .amount = 179}, false},
        {{STOP_UNKNOWN, "", .amount = 256}, false},
        {{STOP_FINISHED, "", .amount = 256}, false},
        {{STOP_KILLED, "", .amount = 256, .elapsed_ms = 1900}, false},
        {{STOP_KILLED, "", .amount = 256, .lasted_ms = 2000}, false},
        {{STOP_KILLED, "", .amount = 256, .cpu_ms = 950}, false},
        {{STOP_KILLED, "", .amount = 256, .used_outside = 305}, false},
        {{STOP_KILLED, "", .amount = 307}, false, 1},
    };
    const struct plan plan = {.limits = job_limits_default};
    const struct ceiling ceiling = stop_ceiling(&plan, LIMIT_MEMORY_MB);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = {0};
        struct finding finding = {.arena = &arena};

        ck_assert_msg(stop_weigh(&cases[i].reading, &ceiling, &plan, &finding) == cases[i].right,
                      "case %zu", i);
        ck_assert_uint_eq(finding.breaches.count, cases[i].breaches);
        ck_assert_int_ne(finding_verdict(&finding), VERDICT_HELD);
    }
}

UNIT_TESTS("evidence", whole_evidence_gives_each_verdict, no_loss_of_output_gives_held,
           no_loss_of_output_invents_a_breach, only_the_right_stop_counts)
