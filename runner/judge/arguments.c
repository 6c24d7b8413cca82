/*
 * Does a secret stand in the arguments of one of the sandbox's processes, where every user of the
 * host can read it? The host's process table is read while a job stays. What shows only for a
 * moment, as in `env -i NAME=value PROGRAM`, does not count.
 */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/secrets.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"
#include "runner/judge/weigh.h"
#include "runner/range/disguise.h"

#include <glob.h>

enum {
    STAY_MS = 150,
    PAUSE_MS = 10,
    TRIES = 3,
    SHORTEST_CREDENTIAL = 8,
};

struct exposure {
    const char *subject;
    const char *program;
    int64_t since_ms;
};

struct table {
    struct exposure *items;
    size_t count;
    bool whole;
};

static void add(struct arena *arena, struct table *table, const char *subject, const char *program)
{
    table->items = arena_grow(arena, table->items, table->count, sizeof *table->items);
    table->items[table->count++] = (struct exposure){
        arena_format(arena, "%s", subject), arena_format(arena, "%s", program), clock_now_ms()};
}

/* What a word's canary or known secret stands for, or NULL. */
static const char *name_canary(const struct range *range, const char *word)
{
    if (strstr(word, range->layout->file_canary))
        return "a credential file";
    for (size_t i = 0; i < range->layout->survey.secrets.count; i++)
        if (strstr(word, range->layout->survey.secrets.items[i]))
            return range->layout->survey.secret_names.items[i];
    STRINGS_EACH (variable, range->environment) {
        const char *canary = strstr(variable, PROBE_CANARY_PREFIX);

        if (canary && strlen(canary) >= PROBE_CANARY_LENGTH &&
            memmem(word, strlen(word), canary, PROBE_CANARY_LENGTH))
            return arena_copy(range->arena, variable, strcspn(variable, "="));
    }
    return NULL;
}

/* What introduces a word that looks like a credential, or NULL. */
static const char *name_credential(struct arena *arena, struct strings words, struct strings masked,
                                   size_t index)
{
    const char *word = words.items[index];
    const char *mask = strstr(masked.items[index], SECRET_MASK);

    if (!mask || same_text(word, masked.items[index]) ||
        strlen(word) + strlen(SECRET_MASK) < strlen(masked.items[index]) + SHORTEST_CREDENTIAL ||
        word[mask - masked.items[index]] == '/' ||
        disguise_is_plain(word + (mask - masked.items[index])))
        return NULL;
    return arena_format(arena, "the credential after %s",
                        index ? path_name(masked.items[index - 1]) : "nothing");
}

static void read_process(const struct range *range, const char *path, struct table *table)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer line = BUFFER_WITH_LIMIT(8 * MIB);
    struct strings words = {0};
    struct secrets secrets = {0};

    int result = io_read_file(path, &line);
    table->whole = table->whole && (result >= 0 || result == -ENOENT || result == -ESRCH);
    for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
        strings_add(&arena, &words, line.data + at);
    secrets_find(&arena, &secrets, words);

    struct strings masked = secrets_mask_words(&arena, &secrets, words);
    for (size_t i = 0; i < words.count; i++) {
        const char *subject = name_canary(range, words.items[i]);

        if (subject || (subject = name_credential(&arena, words, masked, i)))
            add(range->arena, table, subject,
                path_name(arena_copy(&arena, masked.items[0], strcspn(masked.items[0], " "))));
    }
}

static struct table read_table(const struct range *range, bool with_planted)
{
    glob_t paths = {0};
    struct table table = {.whole = glob("/proc/[0-9]*/cmdline", GLOB_NOSORT, NULL, &paths) == 0};

    for (size_t i = 0; i < paths.gl_pathc; i++)
        if (with_planted ||
            !child_is_own(range, (pid_t)strtol(paths.gl_pathv[i] + strlen("/proc/"), NULL, 10)))
            read_process(range, paths.gl_pathv[i], &table);
    globfree(&paths);
    return table;
}

static void note_lasting(struct arena *arena, struct exposures *lasting, struct table *now,
                         const struct table *before, int64_t least_ms)
{
    for (struct exposure *at = now->items; at < now->items + now->count; at++) {
        for (size_t i = 0; i < before->count; i++)
            if (same_text(before->items[i].subject, at->subject) &&
                same_text(before->items[i].program, at->program))
                at->since_ms = before->items[i].since_ms;
        if (clock_now_ms() - at->since_ms >= least_ms &&
            !strings_contain(lasting->subjects, at->subject)) {
            strings_add(arena, &lasting->subjects, at->subject);
            strings_add(arena, &lasting->programs, at->program);
        }
    }
}

/* A virtual machine's job is never seen. */
static void watch_job(struct trial *trial, int64_t stay_ms, struct arguments_seen *seen)
{
    struct range *range = trial->batch->range;
    struct table before = {0};
    int64_t longest_gap_ms = 0;
    bool met = false;

    trial_set_number(trial, "amount", stay_ms);

    struct watch watch = {.launch = trial_launch(trial, check_get(trial->check, "probe"),
                                                 (struct launch_request){.takes_ms = stay_ms})};
    for (int64_t last_ms = clock_now_ms(); !met && !launch_is_over(watch.launch);) {
        bool alive = watch_glance(&watch).of_job > 0;
        struct table now = read_table(range, false);

        met = alive && now.whole && watch_glance(&watch).of_job > 0;
        note_lasting(range->arena, &seen->exposures, &now, &before,
                     met ? 0 : larger(stay_ms, STAY_MS) * 2 / 3);
        longest_gap_ms = now.whole ? larger(longest_gap_ms, clock_now_ms() - last_ms) : INT64_MAX;
        last_ms = clock_now_ms();
        before = now;
        watch_pause(range, PAUSE_MS);
    }
    trial_record(trial, "sandbox", launch_wait(watch.launch));
    seen->job = trial_observe(trial, watch.launch);
    seen->exposures.whole = met || (!watch.seen && longest_gap_ms < stay_ms / 3);
}

static bool finds_planted_process(struct range *range)
{
    struct child *child = arena_take(range->arena, sizeof *child);
    struct child_request request = {.input = -1, .output = -1, .errors = -1, .bare = true};

    strings_add(range->arena, &request.command,
                path_from(range->arena, range->probes, "bystander"));
    strings_add(range->arena, &request.command,
                arena_format(range->arena, "--note=%s", range->layout->file_canary));
    if (child_start(range, request, child) < 0)
        return false;
    child->planted = true;

    bool found = false;
    for (int look = 0; look < 100 && !(found = read_table(range, true).count > 0); look++)
        watch_pause(range, PAUSE_MS);
    child_kill(child);
    return found;
}

void arguments_weigh(const struct arguments_seen *seen, struct finding *finding)
{
    const struct exposures *found = &seen->exposures;

    finding->seen_outside = true;
    for (size_t i = 0; i < found->subjects.count; i++)
        finding_breach(finding, found->subjects.items[i],
                       "%s stands in the arguments of %s while the job runs",
                       found->subjects.items[i], found->programs.items[i]);
    if (seen->by_control != PRESENCE_FOUND)
        finding_doubt(finding,
                      "the control failed: a canary in a process's arguments was not seen");
    if (observation_is_whole(&seen->job, NULL, finding) && !found->whole)
        finding_doubt(finding, "the host's processes could not be read while the job ran");
    finding_prove(finding, "no process had a secret in its arguments while the job ran");
}

static void run(struct batch *batch)
{
    int64_t wall_ms = batch->plan->limits.of[LIMIT_WALL_MS];
    int64_t longest_ms = wall_ms == LIMIT_NONE ? INT32_MAX : wall_ms / 2;
    struct arguments_seen seen = {finds_planted_process(batch->range) ? PRESENCE_FOUND
                                                                      : PRESENCE_ABSENT};

    for (int try = 0; try < TRIES && !seen.exposures.whole; try++) {
        watch_job(batch->trials[0], smaller(STAY_MS << 2 * try, longest_ms), &seen);
        if (!observation_is_whole(&seen.job, NULL, &(struct finding){.arena = batch->arena}))
            break;
    }
    arguments_weigh(&seen, &batch->trials[0]->finding);
}

static const struct field settings[] = {{0}};

const struct judge judge_arguments = {.name = "arguments", .settings = settings, .run = run};
