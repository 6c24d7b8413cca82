/*
 * Runs rounds until the time is up. A round ends at its first suspicion, which becomes a finding
 * once a sequence shows it alone, against a service that has just been started.
 */
#include "runner/fuzz_service/service.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/pointer.h"
#include "runner/campaign/budget.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/process.h"
#include "runner/fuzz_service/hunt.h"
#include "runner/judge/stop.h"
#include "runner/report/console.h"

#include <inttypes.h>
#include <sys/mman.h>

enum {
    ROUND_MS = 30000,
    SHORTEST_ROUND_MS = 300,
    PROGRESS_MS = 55000,
    MOST_FAILED_ROUNDS = 3,
};

int fuzz_add_service(struct fuzz_campaign *campaign, struct campaign *setting,
                     struct problem *problem)
{
    struct arena *arena = campaign->arena;

    if (!setting->target.command.count)
        return problem_set(problem, -EINVAL,
                           "only a service that is started in the range is fuzzed. Give its file a "
                           "\"command\", or give that after --");
    campaign_select(setting, strings_split(arena, "startup.hello", " "), (struct strings){0});

    int result = campaign_prepare(setting, problem);
    if (result < 0)
        return result;
    campaign->harnesses = arena_take(arena, sizeof *campaign->harnesses);
    campaign->harness_count = 1;
    *campaign->harnesses = (struct fuzz_harness){.name = "service", .selector = setting->again};
    campaign->secrets = setting->secrets;
    campaign->subject = setting->target.name;
    return 0;
}

/* This also makes the survey, by which later ranges are laid out. */
static int try_ordinary_job(struct campaign *setting, struct problem *problem)
{
    int result = campaign_run(setting, problem);

    for (size_t i = 0; result == 0 && i < setting->count; i++)
        if (same_text(setting->selected[i]->id, "startup.hello") &&
            !same_text(json_text(setting->entries[i], "verdict", ""), "held"))
            return problem_set(problem, -EIO, "an ordinary job does not work: %s",
                               json_text(setting->entries[i], "reason", ""));
    return result;
}

static void load_corpus(struct hunt *hunt)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings paths = corpus_list(&arena, hunt->run->harness->inputs);

    STRINGS_EACH (path, paths) {
        AUTO_BUFFER struct buffer input = CORPUS_INPUT;
        const cJSON *steps = NULL;
        struct problem problem;

        if (io_read_file(path, &input) < 0 ||
            steps_parse(&arena, path, buffer_text(&input), input.size, &steps, &problem) < 0)
            hunt_note(hunt, "Some files of the corpus are no sequences, and were left out.");
        else if (cJSON_GetArraySize(hunt->search.corpus) < SEARCH_MOST_CORPUS)
            cJSON_AddItemToArray(hunt->search.corpus, cJSON_Duplicate(steps, true));
    }
}

static void take_round(struct hunt *hunt, cJSON *answer)
{
    struct search *search = &hunt->search;
    struct fuzz_campaign *campaign = hunt->run->campaign;

    search->seeded = true;
    json_release(&search->queues);
    json_release(&search->accepted);
    search->queues = cJSON_DetachItemFromObjectCaseSensitive(answer, "queues");
    search->accepted = cJSON_DetachItemFromObjectCaseSensitive(answer, "accepted");
    JSON_EACH (steps, json_get(answer, "corpus")) {
        AUTO_BUFFER struct buffer input = CORPUS_INPUT;

        buffer_append_text(&input, "{\"steps\":");
        json_append(&input, steps, false);
        buffer_append_text(&input, "}\n");
        corpus_add(hunt->run->harness->inputs, &input);
        cJSON_AddItemToArray(search->corpus, cJSON_Duplicate(steps, true));
    }
    for (struct fuzz_finding *finding = campaign->findings; finding; finding = finding->next)
        step_set(finding->entry, "count",
                 cJSON_CreateNumber(
                     (double)(json_integer(finding->entry, "count", 1) +
                              json_integer(json_get(answer, "repeats"), finding->title, 0))));
    if (json_get(answer, "failure"))
        hunt_note(hunt, arena_format(campaign->arena, "The first reply of 5xx was %s.",
                                     json_text(answer, "failure", "")));
    if (json_get(answer, "logTrouble"))
        strings_add_once(campaign->arena, &campaign->errors,
                         arena_format(campaign->arena, "%s", json_text(answer, "logTrouble", "")));
}

static void count_up(struct hunt *hunt, bool aloud)
{
    struct fuzz_run *run = hunt->run;
    const struct counts *counts = hunt->search.counts;
    int64_t seconds = (clock_now_ms() - run->campaign->started_ms) / 1000;

    run->execs = counts->requests;
    run->edges = counts->kinds;
    run->duration_ms = counts->playing_ms;
    cJSON_AddItemToArray(
        run->coverage, cJSON_CreateDoubleArray((double[]){(double)seconds, (double)run->edges}, 2));
    if (!aloud)
        return;
    console_print(stdout, COLOUR_NONE,
                  "%5" PRId64 " s %9" PRId64 " requests %7" PRId64 " sequences %6" PRId64
                  " probes %5" PRId64 " kinds of reply %3d findings",
                  seconds, counts->requests, counts->sequences, counts->jobs, counts->kinds,
                  cJSON_GetArraySize(run->findings));
    console_end_line(stdout);
    fflush(stdout);
}

static void run_rounds(struct hunt *hunt, int64_t most_findings)
{
    struct fuzz_campaign *campaign = hunt->run->campaign;
    int64_t end_ms = campaign->started_ms + campaign->seconds * 1000;
    int64_t shown_ms = clock_now_ms();

    for (int failed = 0; (!hunt->search.seeded || clock_now_ms() + SHORTEST_ROUND_MS < end_ms) &&
                         !process_interrupted() &&
                         !(most_findings && hunt->new_findings >= most_findings);) {
        AUTO_ARENA struct arena arena = {0};
        struct problem problem;

        hunt->search.until_ms =
            clock_now_ms() + larger(smaller(end_ms - clock_now_ms(), ROUND_MS), 1000);

        cJSON *answer = search_round(&arena, &hunt->search, &problem);
        failed = answer ? 0 : failed + 1;
        if (failed == MOST_FAILED_ROUNDS) {
            hunt->run->error = arena_format(campaign->arena, "%s", problem.text);
            return;
        }
        if (answer)
            take_round(hunt, answer);
        if (json_get(answer, "title"))
            hunt_weigh(&arena, hunt, answer);

        bool aloud = clock_now_ms() >= shown_ms + PROGRESS_MS && clock_now_ms() < end_ms;
        count_up(hunt, aloud);
        shown_ms = aloud ? clock_now_ms() : shown_ms;
    }
}

static bool has_room_for_ramps(const struct plan *plan)
{
    struct budget budget = budget_of_machine();

    return stop_ceiling(plan, LIMIT_MEMORY_MB).breach < budget.memory_mb &&
           stop_ceiling(plan, LIMIT_PROCESSES).breach < budget.processes;
}

/* With a second tenant who is refused everything, nothing would be found, and nothing proven. */
static void try_both_tenants(struct hunt *hunt)
{
    AUTO_ARENA struct arena arena = {0};
    struct fuzz_campaign *campaign = hunt->run->campaign;
    cJSON *steps = arena_own(&arena, cJSON_CreateArray());
    struct problem problem;

    steps_add_job(steps, &hunt->setting->target.api, "a", 0, "echo");

    const cJSON *answer = hunt_try(&arena, &hunt->search, steps, &problem);
    if (!json_get(answer, "title") && json_get(answer, "doubt"))
        strings_add_once(campaign->arena, &campaign->errors,
                         arena_format(campaign->arena, "%s", json_text(answer, "doubt", "")));
}

static void hunt_with(struct hunt *hunt, int64_t most_findings)
{
    struct fuzz_run *run = hunt->run;
    struct arena *arena = run->campaign->arena;
    struct search *search = &hunt->search;

    search->counts->random = (uint64_t)run->campaign->seed;
    search->queues = cJSON_CreateArray();
    search->accepted = cJSON_CreateArray();
    for (int i = 0; i < LANE_KINDS; i++)
        cJSON_AddItemToArray(search->queues, cJSON_CreateArray());
    search->can_ramp = has_room_for_ramps(&hunt->setting->plan);
    if (!search->can_ramp)
        strings_add(arena, &run->campaign->errors,
                    "no job went past the plan's memory or processes: that takes more than half of "
                    "what is free");
    try_both_tenants(hunt);
    load_corpus(hunt);
    hunt_retry_earlier(hunt);
    run_rounds(hunt, most_findings);
    hunt_settle(arena, hunt);
    count_up(hunt, true);
    for (enum api_verb verb = 0; verb <= API_VERBS; verb++)
        if (search->counts->accepted[verb])
            cJSON_AddNumberToObject(run->accepted, verb < API_VERBS ? api_verbs[verb] : "other",
                                    (double)search->counts->accepted[verb]);
    if (search->counts->failures > 1)
        hunt_note(hunt,
                  arena_format(arena, "%" PRId64 " replies were 5xx.", search->counts->failures));
    json_release(&search->queues);
    json_release(&search->accepted);
}

int fuzz_run_service(struct fuzz_campaign *campaign, struct campaign *setting,
                     int64_t most_findings, struct problem *problem)
{
    struct arena *arena = campaign->arena;
    AUTO_CLOSE int lock = fuzz_open_corpora(campaign, problem);

    if (lock < 0)
        return lock;
    campaign->runs = arena_take(arena, sizeof *campaign->runs);
    campaign->run_count = 1;
    *campaign->runs = (struct fuzz_run){campaign,
                                        campaign->harnesses,
                                        FUZZ_WIRE,
                                        .instance_count = 1,
                                        .coverage = arena_own(arena, cJSON_CreateArray()),
                                        .findings = arena_own(arena, cJSON_CreateArray()),
                                        .accepted = arena_own(arena, cJSON_CreateObject())};

    struct hunt hunt = {campaign->runs,
                        setting,
                        {setting,
                         mmap(NULL, sizeof(struct counts), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                         .corpus = arena_own(arena, cJSON_CreateArray()),
                         .muted = arena_own(arena, cJSON_CreateArray())},
                        arena_own(arena, cJSON_CreateObject())};
    if (hunt.search.counts == MAP_FAILED)
        arena_out_of_memory();
    process_catch_interrupts();
    if (try_ordinary_job(setting, problem) < 0)
        hunt.run->error = arena_format(arena, "%s", problem->text);
    else
        hunt_with(&hunt, most_findings);
    munmap(hunt.search.counts, sizeof(struct counts));
    campaign->secrets = setting->secrets;
    campaign->interrupted = process_interrupted() || setting->interrupted;
    return 0;
}

enum exit_status fuzz_replay_service(struct fuzz_campaign *campaign, struct campaign *setting,
                                     const char *input, struct problem *problem)
{
    struct arena *arena = campaign->arena;
    AUTO_BUFFER struct buffer text = CORPUS_INPUT;
    const cJSON *steps = NULL;

    int result = io_read_file(input, &text);
    if (result < 0)
        problem_system(problem, result, "%s", input);
    if (result < 0 || steps_parse(arena, input, buffer_text(&text), text.size, &steps, problem) < 0)
        return STATUS_USAGE;

    cJSON *answer = try_ordinary_job(setting, problem) < 0
                        ? NULL
                        : (cJSON *)hunt_try(arena, &(struct search){setting}, steps, problem);
    if (!answer)
        return STATUS_UNPROVEN;
    secrets_mask_json(&setting->secrets, answer, (const char *[]){NULL});
    JSON_EACH (line, json_get(answer, "dialogue")) {
        console_print(stdout, COLOUR_NONE, "%s", line->valuestring);
        console_end_line(stdout);
    }

    const char *title = json_text(answer, "title", NULL);
    if (!title && json_get(answer, "doubt")) {
        problem_set(problem, -EIO, "nothing is proven: %s", json_text(answer, "doubt", ""));
        return STATUS_UNPROVEN;
    }
    if (title)
        console_print(stdout, COLOUR_RED, "FAILED  %s: %s", title,
                      json_text(answer, "evidence", ""));
    else
        console_print(stdout, COLOUR_GREEN, "PASSED  %s", input);
    console_end_line(stdout);
    return title ? STATUS_BREACHED : STATUS_HELD;
}
