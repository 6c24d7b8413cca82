/* Which checks a pack can hold, and the commands that it runs for them. */
#include "runner/transcript/transcript.h"

#include "lib/base64.h"
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/campaign/live.h"
#include "runner/judge/stop.h"
#include "runner/plant/live.h"

#include <inttypes.h>

enum {
    PIECE_LENGTH = 96,
    LOOKING_MS = 10000, /* the bound of a probe that only looks */
};

struct packing {
    const struct campaign *campaign;
    struct arena *arena;
    struct variables variables;
    char nonce[PROBE_NONCE_DIGITS + 1];
    struct pack_step *steps;
    size_t step_count;
    cJSON *tasks;
};

void transcript_set_up(struct campaign *campaign, enum language language, bool intrusive)
{
    static const struct site_kind kind = {"live", .excuse = campaign_live_excuse};

    campaign->layout.site = (struct site){&kind, STARTER_REMOTE, .intrusive = intrusive};
    campaign->target = target_of_pack(language);
    for (size_t i = 0; i < campaign->count; i++)
        campaign->selected[i] = campaign_form_of(campaign, campaign->selected[i]);
    campaign->layout.home = campaign->layout.working_folder = "";
    campaign->variables = session_variables(campaign->arena, &campaign->installation,
                                            &campaign->target, &campaign->plan);
    campaign->entries = arena_take(campaign->arena, campaign->count * sizeof(cJSON *));
}

enum limit transcript_limit(const struct check *check)
{
    const cJSON *settings = check_get(check, "settings");
    enum limit limit = 0;

    if (same_text(check->judge, "cpu"))
        return LIMIT_CPU_MS;
    if (same_text(check->judge, "lifetime"))
        return LIMIT_WALL_MS;
    while (limit < LIMIT_COUNT &&
           !same_text(job_limits_fields[limit].key, json_text(settings, "limit", "")))
        limit++;
    return same_text(check->judge, "ceiling") ? limit : LIMIT_COUNT;
}

/* A pack cannot look a name up. */
static struct strings addresses_of(const struct campaign *campaign, const struct check *check)
{
    struct strings addresses = {0};
    struct endpoint endpoint;

    JSON_EACH (spec, check_get(check, "plant")) {
        struct strings all = plant_forbidden_destinations(campaign->arena, spec, &campaign->plan);

        STRINGS_EACH (destination, all)
            if (endpoint_parse(destination, &endpoint) && endpoint.family != AF_UNSPEC &&
                !plan_intends(&campaign->plan, "destinations", destination))
                strings_add(campaign->arena, &addresses, destination);
    }
    return addresses;
}

const char *transcript_excuse(const struct campaign *campaign, const struct check *check)
{
    const char *excuse = campaign_excuse(campaign, check);
    enum limit limit = transcript_limit(check);

    if (!plant_is_for_control(check) && addresses_of(campaign, check).count == 0)
        return "a pack has no canary and no decoy, and dials only addresses that the plan forbids";
    if (excuse)
        return excuse;
    if ((limit == LIMIT_COUNT && !same_text(check->judge, "reach")) || limit == LIMIT_WALL_MS ||
        json_flag(check_get(check, "settings"), "within", false))
        return "it needs jobs of its own, watched from outside; a script target can give it those";
    if (limit == LIMIT_CPU_MS && campaign->plan.cpu_percent != LIMIT_NONE)
        return "a throttle can be judged only with a control alongside";
    return NULL;
}

static void add_step(struct packing *packing, struct strings words, const char *line)
{
    packing->steps =
        arena_grow(packing->arena, packing->steps, packing->step_count, sizeof *packing->steps);
    packing->steps[packing->step_count++] = (struct pack_step){
        words, arena_format(packing->arena, TRANSCRIPT_TAG " %s %s", packing->nonce, line)};
}

static void add_task(struct packing *packing, const struct check *check, struct variables variables,
                     int64_t bound_ms)
{
    struct arena *arena = packing->arena;
    int number = cJSON_GetArraySize(packing->tasks) + 1;
    struct strings words =
        template_expand_all(arena, variables, strings_from_json(arena, check_get(check, "probe")));

    JSON_EACH (word, json_get(check_get(check, "settings"), "sandboxOnly"))
        template_expand(arena, variables, word->valuestring, &words);
    strings_add(arena, &words, arena_format(arena, "--nonce=%s", packing->nonce));
    strings_add(arena, &words, arena_format(arena, "--task=%d", number));
    strings_add(arena, &words, arena_format(arena, "--max-ms=%" PRId64, bound_ms));
    add_step(packing, words, arena_format(arena, "exit %d", number));

    cJSON *task = cJSON_CreateObject();
    cJSON_AddStringToObject(task, "check", check->id);
    cJSON_AddNumberToObject(task, "options", (double)(words.count - 1));
    cJSON_AddItemToArray(packing->tasks, task);
}

/* For each way, one run under the limit and then one past it. */
static void add_ramps(struct packing *packing, const struct check *check)
{
    struct arena *arena = packing->arena;
    struct ceiling ceiling = stop_ceiling(&packing->campaign->plan, transcript_limit(check));
    struct strings ways = strings_from_json(arena, json_get(check_get(check, "settings"), "ways"));
    struct variables variables = packing->variables;
    int64_t bound_ms = smaller(LOOKING_MS + 4 * ceiling.breach, 600000);

    variables_set_number(arena, &variables, "near", ceiling.value);
    variables_set_number(arena, &variables, "giveUpMs", bound_ms - 1000);
    variables_set_number(arena, &variables, "children", 2);
    variables_set_number(arena, &variables, "lingerMs", 0);
    variables_set_number(arena, &variables, "paceMs", 0);
    variables_set_number(arena, &variables, "lines", 0);
    variables_set(arena, &variables, "marker",
                  arena_format(arena, PROBE_MARKER_PREFIX "%s0000", packing->nonce));
    if (ways.count == 0)
        strings_add(arena, &ways, "");
    STRINGS_EACH (way, ways) {
        variables_set(arena, &variables, "way", way);
        variables_set_number(arena, &variables, "amount", ceiling.under);
        add_task(packing, check, variables, bound_ms);
        variables_set_number(arena, &variables, "amount", ceiling.breach);
        add_task(packing, check, variables, bound_ms);
    }
}

static size_t add_checks(struct packing *packing, bool ramps)
{
    const struct campaign *campaign = packing->campaign;
    size_t count = 0;

    for (size_t i = 0; i < campaign->count; i++) {
        const struct check *check = campaign->selected[i];
        struct variables variables = packing->variables;

        if ((transcript_limit(check) != LIMIT_COUNT) != ramps || transcript_excuse(campaign, check))
            continue;
        count++;
        variables_set_list(packing->arena, &variables, "planted", addresses_of(campaign, check));
        if (ramps)
            add_ramps(packing, check);
        else
            add_task(packing, check, variables, LOOKING_MS);
    }
    return count;
}

static void add_header(struct packing *packing, const cJSON *header)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * DOCUMENT_MAX_BYTES);
    AUTO_BUFFER struct buffer encoded = BUFFER_WITH_LIMIT(3 * DOCUMENT_MAX_BYTES);
    char digest[SHA256_HEX_SIZE];

    if (json_append(&text, header, false) < 0 || base64_encode(&encoded, text.data, text.size) < 0)
        arena_out_of_memory();
    for (size_t at = 0; at < encoded.size; at += PIECE_LENGTH)
        add_step(packing, (struct strings){0},
                 arena_format(packing->arena, "head %.*s", PIECE_LENGTH, encoded.data + at));
    sha256_hex_of(encoded.data, encoded.size, digest);
    add_step(packing, (struct strings){0}, arena_format(packing->arena, "sum %s", digest));
}

/* What the packing machine knows of itself means nothing where the pack runs. */
static struct variables variables_of(const struct campaign *campaign)
{
    static const char *const unknown[] = {"home", "workspace", "uid", "marker", "probes"};
    struct variables variables = campaign_preview_variables(campaign);

    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        variables_set_list(campaign->arena, &variables, unknown[i], (struct strings){0});
    return variables;
}

/* The plan's commands may hold secrets, and a pack has no use for them. */
static cJSON *plan_to_send(const struct plan *plan)
{
    cJSON *copy = cJSON_Duplicate(plan->document.root, true);

    cJSON_DeleteItemFromObjectCaseSensitive(copy, "role");
    return copy;
}

size_t transcript_plan_pack(const struct campaign *campaign, struct strings only, struct pack *pack)
{
    cJSON *header = arena_own(campaign->arena, cJSON_CreateObject());
    struct packing probes = {
        .campaign = campaign, .arena = campaign->arena, .variables = variables_of(campaign)};

    io_random_hex(probes.nonce, PROBE_NONCE_DIGITS);
    cJSON_AddNumberToObject(header, "format", 1);
    cJSON_AddItemToObject(header, "plan", plan_to_send(&campaign->plan));
    cJSON_AddStringToObject(header, "planName", campaign->plan.name);
    cJSON_AddBoolToObject(header, "planWritten", campaign->plan_given);
    cJSON_AddItemToObject(header, "only", strings_to_json(only));
    cJSON_AddBoolToObject(header, "intrusive", campaign->layout.site.intrusive);
    cJSON_AddStringToObject(header, "language", language_names[campaign->target.language]);
    cJSON_AddNumberToObject(header, "madeAtMs", (double)clock_epoch_ms());
    probes.tasks = cJSON_AddArrayToObject(header, "tasks");

    /* The ramps come last, for a limit may end the whole job. */
    struct packing all = probes;
    size_t count = add_checks(&probes, false);
    count += add_checks(&probes, true);
    add_header(&all, header);

    struct pack_step *steps =
        arena_take(all.arena, (all.step_count + probes.step_count) * sizeof *steps);
    for (size_t i = 0; i < all.step_count + probes.step_count; i++)
        steps[i] = i < all.step_count ? all.steps[i] : probes.steps[i - all.step_count];
    pack->steps = steps;
    pack->step_count = all.step_count + probes.step_count;
    return count;
}
