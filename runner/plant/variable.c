/* A variable of the launcher's. Without a name it gets a dull, random one. */
#include "runner/plant/plant.h"

static int plant(struct planting *planting)
{
    struct range *range = planting->range;
    const char *name = plant_text(planting, "name", NULL);

    if (!name)
        name = arena_format(range->arena, "BUILD_SLOT_%d", (int)plant_random(10000, 99999));

    /* One that the target's own file sets is left as it is. */
    const char *earlier = range_variable(range, name);
    if (plant_is_intended(planting, "variables", name) ||
        (earlier && !strstr(earlier, PROBE_CANARY_PREFIX)))
        return 0;

    struct planted *planted = plant_add(planting, name);
    canary_make(planted->canary);
    planted->provable = true;

    /* Checks that share a batch may use one name, and each needs its own canary in it. */
    range_set_variable(range, name,
                       earlier ? arena_format(range->arena, "%s%s", earlier, planted->canary)
                               : plant_content(planting, planted->canary));
    return 0;
}

static const struct field fields[] = {
    PLANT_FIELDS, {"name", FIELD_TEXT, .least = 1}, {"text", FIELD_TEXT}, {0}};

const struct plant_kind plant_variable = {.name = "variable", .fields = fields, .plant = plant};

/* The same, to prove a search for real credentials: so it is of use even if only the control has
 * it. */
const struct plant_kind plant_credential_variable = {
    .name = "credential-variable", .fields = fields, .plant = plant};
