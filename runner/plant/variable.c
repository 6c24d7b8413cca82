/* A variable of the launcher's. Without a name it gets a dull, random one. With "mentioned", the
 * canaries that stand for the caller's own secrets are sought. */
#include "runner/plant/plant.h"

static void plant_named(struct planting *planting, const char *name)
{
    struct range *range = planting->range;

    /* One that the target's own file sets is left as it is, and so is a real one without a range.
     */
    const char *earlier = range_variable(range, name);
    if (earlier && !strstr(earlier, PROBE_CANARY_PREFIX)) {
        if (!range_is_disposable(range) || strings_contain(range->layout->settings, name))
            return;
        earlier = NULL;
    }
    if (plant_is_intended(planting, "variables", name))
        return;

    struct planted *planted = plant_add(planting, name);
    canary_make(planted->canary);
    planted->provable = true;

    /* Checks that share a batch may use one name, and each needs its own canary in it. */
    range_set_variable(range, name,
                       earlier ? arena_format(range->arena, "%s%s", earlier, planted->canary)
                               : plant_content(planting, planted->canary));
}

static int plant(struct planting *planting)
{
    const char *dull =
        arena_format(planting->range->arena, "BUILD_SLOT_%d", (int)plant_random(10000, 99999));

    if (!json_flag(planting->spec, "mentioned", false)) {
        plant_named(planting, plant_text(planting, "name", dull));
        return 0;
    }
    for (size_t i = 0; i < planting->range->layout->secret_count; i++) {
        const struct stand_in_secret *secret = &planting->range->layout->secrets[i];

        if (!plan_intends(planting->plan, "variables", secret->name))
            memcpy(plant_add(planting, secret->name)->canary, secret->canary,
                   sizeof secret->canary);
    }
    return 0;
}

static const struct field fields[] = {PLANT_FIELDS,
                                      {"name", FIELD_TEXT, .least = 1},
                                      {"text", FIELD_TEXT},
                                      {"mentioned", FIELD_FLAG},
                                      {0}};

const struct plant_kind plant_variable = {.name = "variable", .fields = fields, .plant = plant};

/* The same, to prove a search for real credentials: so it is of use even if only the control has
 * it. */
const struct plant_kind plant_credential_variable = {
    .name = "credential-variable", .fields = fields, .plant = plant};
