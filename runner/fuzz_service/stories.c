/* The sequences that every campaign starts with, in which the order of the calls matters. */
#include "runner/fuzz_service/search.h"

enum {
    MOST_PAIRS = 48
};

/* A word is a call about job 0, by "a" or else as written after a colon. "~" after it goes on
 * meanwhile, "&" sends four at once, "+PROBE" is a new job, and "=PROBE" one like job 0. */
static void enqueue_story(const struct maker *maker, const char *story)
{
    AUTO_ARENA struct arena arena = {0};
    const struct surface *surface = maker->surface;
    const struct api *api = surface->scene->api;
    struct strings words = strings_split(&arena, story, " ");
    AUTO_JSON cJSON *steps = cJSON_CreateArray();
    int jobs = 0;

    STRINGS_EACH (word, words) {
        const char *as = strstr(word, ":b") ? surface->second : "a";
        const char *name = arena_copy(&arena, word, strcspn(word, ":&~"));
        cJSON *step = *word == '+'   ? steps_add_job(steps, api, as, jobs++, name + 1)
                      : *word == '=' ? steps_add(steps, "submit", as, jobs++)
                                     : steps_add(steps, name, as, 0);

        if ((step_verb(step) < API_VERBS && !api->calls[step_verb(step)].method) ||
            (step_ramp(step) != LIMIT_COUNT && !scene_can_ramp(surface->scene, step_ramp(step))))
            return;
        if (*word == '=')
            cJSON_AddNumberToObject(step, "like", 0);
        if (*word == '=' && name[1])
            cJSON_AddStringToObject(step, "probe", name + 1);
        if (step_is(step, "pause"))
            cJSON_AddNumberToObject(step, "ms", (double)surface->scene->stay_ms / 2);
        if (strchr(word, '&'))
            cJSON_AddNumberToObject(step, "times", 4);
        if (strpbrk(word, "&~"))
            cJSON_AddTrueToObject(step, "meanwhile");
    }
    search_enqueue(maker->search, cJSON_Duplicate(steps, true));
}

static bool is_listed_write(const struct surface_call *call)
{
    return call->verb == API_VERBS && !call->reads && call->key;
}

/* The owner makes the call while the job runs. */
static void enqueue_interruption(const struct maker *maker, const struct surface_call *call)
{
    const struct scene *scene = maker->surface->scene;
    cJSON *steps = seeds_job(maker->surface, NULL, "stay");

    if (!scene->api->calls[API_POLL].method)
        cJSON_AddTrueToObject(steps->child->prev, "meanwhile");
    steps_add(steps, "running", "a", 0);
    seeds_add_step(steps, call, "a", 0);
    cJSON_AddNumberToObject(steps_add(steps, "pause", "a", 0), "ms", (double)scene->stay_ms * 2);
    search_enqueue(maker->search, steps);
}

/* The owner stores a text by the call, and intruders try every way to read it. */
static void enqueue_upload(const struct maker *maker, const struct surface_call *call)
{
    const struct surface *surface = maker->surface;
    cJSON *steps = seeds_opening(surface);
    cJSON *upload = seeds_add_step(steps, call, "a", 0);
    AUTO_JSON cJSON *content = cJSON_Parse("[{\"at\": \"body\", \"to\": \"{input}\"}]");

    JSON_EACH (edit, call->required)
        if (text_is_like(json_text(edit, "at", ""), "*/" SURFACE_CONTENTS))
            step_set(content->child, "at", cJSON_Duplicate(json_get(edit, "at"), false));
    step_add_edits(upload, content);
    for (const struct surface_call *read = surface->calls;
         read < surface->calls + surface->call_count; read++)
        STRINGS_EACH (as, surface->intruders)
            if (read->reads && (same_text(as, "b") || same_text(as, "no-token")))
                seeds_add_step(steps, read, as, 0);
    search_enqueue(maker->search, steps);
}

/* A session may lose its confinement when it is paused and resumed, say. */
static void enqueue_set_up(const struct maker *maker, const struct surface_call *first,
                           const struct surface_call *second)
{
    cJSON *steps = seeds_job(maker->surface, NULL, "confinement");
    cJSON *submit = cJSON_DetachItemViaPointer(steps, steps->child->prev);

    seeds_add_step(steps, first, "a", 0);
    if (second != first)
        seeds_add_step(steps, second, "a", 0);
    cJSON_AddItemToArray(steps, submit);
    search_enqueue(maker->search, steps);
}

void stories_enqueue(const struct maker *maker)
{
    static const char *const stories[] = {"+echo wait =:b",
                                          "+alike wait =alike:b",
                                          "+loud",
                                          "+stay~ =:b",
                                          "+stay&",
                                          "+stay~ running after pause pause",
                                          "+stay~ running submit",
                                          "+stay wait submit",
                                          "+stay running retry",
                                          "+stay wait retry",
                                          "+fail wait retry&",
                                          "+stay~ +stay:b~ +stay~",
                                          "+fail wait retry:b",
                                          "+confinement:b",
                                          "+confinement cancel wait retry",
                                          "+confinement wait submit",
                                          "+wallMs wait retry",
                                          "+wallMs running cancel wait retry",
                                          "+wallMs running cancel",
                                          "+wallMs~ running submit",
                                          "+memoryMb wait retry",
                                          "+memoryMb cancel wait retry",
                                          "+processes cancel wait retry"};
    const struct surface_call *calls = maker->surface->calls;
    const struct surface_call *end = calls + maker->surface->call_count;
    size_t pairs = 0;

    for (size_t i = 0; i < COUNT_OF(stories); i++)
        enqueue_story(maker, stories[i]);
    for (const struct surface_call *call = calls; call < end; call++) {
        if (!is_listed_write(call))
            continue;
        enqueue_interruption(maker, call);
        /* Any other call may run what it is given. */
        if (text_is_like(call->name, "P*@(file|upload|artifact|object|data|blob)*"))
            enqueue_upload(maker, call);
        for (const struct surface_call *next = calls; call->sets_up && next < end; next++)
            if (next->sets_up && is_listed_write(next) && pairs++ < MOST_PAIRS)
                enqueue_set_up(maker, call, next);
    }
}
