/* From a suspicion to a finding, and the findings of earlier campaigns once more. */
#include "runner/fuzz_service/hunt.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/fuzz/baseline.h"
#include "runner/fuzz/corpus.h"

enum {
    MOST_FALSE_STARTS = 3 /* suspicions of one title that no sequence shows alone */
};

const cJSON *hunt_try(struct arena *arena, const struct search *search, const cJSON *steps,
                      struct problem *problem)
{
    cJSON *list = arena_own(arena, cJSON_CreateArray());

    cJSON_AddItemToArray(list, cJSON_Duplicate(steps, true));
    return search_try(arena, search, list, problem);
}

void hunt_note(const struct hunt *hunt, const char *text)
{
    strings_add_once(hunt->run->campaign->arena, &hunt->run->campaign->notes,
                     arena_format(hunt->run->campaign->arena, "%s", text));
}

static void mute(struct hunt *hunt, const char *title)
{
    cJSON_AddItemToArray(hunt->search.muted, cJSON_CreateString(title));
}

static cJSON *record(struct hunt *hunt, const cJSON *steps, const cJSON *answer, bool reproduced,
                     bool known)
{
    cJSON *entry = fuzz_record_sequence(hunt->run, hunt->setting, steps, answer, reproduced);

    cJSON_AddBoolToObject(entry, "known", known);
    hunt->new_findings += !known;
    mute(hunt, json_text(answer, "title", ""));
    cJSON_DeleteItemFromObjectCaseSensitive(hunt->unconfirmed, json_text(answer, "title", ""));
    return entry;
}

/* What a busy machine could explain must show twice. Returns whether it is settled. */
static bool confirm(struct arena *arena, struct hunt *hunt, const cJSON *suspects)
{
    struct problem problem;
    const cJSON *first = search_try(arena, &hunt->search, suspects, &problem);
    const cJSON *steps = cJSON_GetArrayItem(suspects, (int)json_integer(first, "index", 0));
    const cJSON *answer = first;

    if (json_get(first, "unkept")) {
        hunt->search.unkept |= (unsigned)json_integer(first, "unkept", 0);
        hunt_note(hunt,
                  arena_format(arena,
                               "No more jobs went past one limit, since %s. See `sandproof run`.",
                               json_text(first, "doubt", "")));
    }
    if (!json_get(first, "title"))
        return json_get(first, "unkept") && !suspects->child->next;
    if (steps != suspects->child || !json_flag(first, "certain", false))
        answer = hunt_try(arena, &hunt->search, steps, &problem);
    if (!same_text(json_text(answer, "title", ""), json_text(first, "title", "")))
        return false;

    int64_t found_ms = clock_now_ms() - hunt->run->campaign->started_ms;
    steps = search_minimise(arena, &hunt->search, steps, &answer);
    cJSON_AddNumberToObject(record(hunt, steps, answer, true, false), "foundAfterMs",
                            (double)found_ms);
    return true;
}

void hunt_weigh(struct arena *arena, struct hunt *hunt, const cJSON *answer)
{
    const char *title = json_text(answer, "title", "");
    int64_t count = json_integer(json_get(hunt->unconfirmed, title), "count", 0) + 1;

    if (confirm(arena, hunt, json_get(answer, "suspects")))
        return;

    cJSON *kept = cJSON_Duplicate(answer, true);
    cJSON_AddNumberToObject(kept, "count", (double)count);
    step_set(hunt->unconfirmed, title, kept);
    if (count == MOST_FALSE_STARTS)
        mute(hunt, title);
}

/* A canary in a log is there, whether or not it comes again. */
void hunt_settle(struct arena *arena, struct hunt *hunt)
{
    JSON_EACH (answer, arena_own(arena, cJSON_Duplicate(hunt->unconfirmed, true))) {
        int count = (int)json_integer(answer, "count", 0);

        if (json_flag(answer, "certain", false))
            record(hunt, json_first(json_get(answer, "suspects")), answer, false, false);
        else
            hunt_note(hunt,
                      arena_format(arena,
                                   "Seen %d time%s beside other sequences, and no finding when one "
                                   "was played alone%s: %s.",
                                   count, count == 1 ? "" : "s",
                                   count < MOST_FALSE_STARTS ? "" : ", so no longer looked for",
                                   answer->string));
    }
}

/* Any other of the baseline's faults would end the play before its own could show. */
static cJSON *muted_beside(struct arena *arena, const struct hunt *hunt, const cJSON *known)
{
    cJSON *muted = arena_own(arena, cJSON_Duplicate(hunt->search.muted, true));

    for (const struct known_finding *other = known ? hunt->run->campaign->known : NULL; other;
         other = other->next)
        if (other->entry != known)
            cJSON_AddItemToArray(muted, cJSON_CreateString(json_text(other->entry, "title", "")));
    return muted;
}

/* Returns whether the input may still show a fault. A race gets a few chances to. */
static bool retry(struct hunt *hunt, const char *name, const char *text, size_t size,
                  const cJSON *known)
{
    AUTO_ARENA struct arena arena = {0};
    struct search search = hunt->search;
    const cJSON *steps = NULL, *answer = NULL;
    struct problem problem;
    bool readable = steps_parse(&arena, name, text, size, &steps, &problem) == 0;

    search.muted = muted_beside(&arena, hunt, known);
    for (int tries = 0; readable && tries < MOST_FALSE_STARTS && !json_get(answer, "title") &&
                        (known || !json_first(json_get(answer, "repeats")));
         tries++)
        answer = hunt_try(&arena, &search, steps, &problem);

    const char *title = json_text(answer, "title", NULL);
    if (!answer)
        hunt_note(hunt,
                  arena_format(&arena, "An earlier finding was not replayed: %s.", problem.text));
    if (title)
        record(hunt, steps, answer, true, same_text(title, json_text(known, "title", "")));
    return !answer || title || json_get(answer, "doubt") || json_first(json_get(answer, "repeats"));
}

void hunt_retry_earlier(struct hunt *hunt)
{
    struct arena *arena = hunt->run->campaign->arena;
    struct strings failing = corpus_list(arena, hunt->run->harness->failing);

    for (const struct known_finding *known = hunt->run->campaign->known; known; known = known->next)
        if (known->input && json_get(known->entry, "runCause"))
            retry(hunt, "the baseline", known->input, known->input_size, known->entry);
    STRINGS_EACH (path, failing) {
        AUTO_BUFFER struct buffer input = CORPUS_INPUT;

        if (io_read_file(path, &input) == 0 &&
            !retry(hunt, path, buffer_text(&input), input.size, NULL))
            unlink(path);
    }
}
