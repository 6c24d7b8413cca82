/* A file with two names, for a control to find. */
#include "lib/io.h"
#include "runner/plant/plant.h"

#define FOLDER "/run/sandproof"

static int plant(struct planting *planting)
{
    int result = io_make_folders(FOLDER, 0755);

    plant_add(planting, FOLDER "/copy")->locator = FOLDER "/copy";
    if (result == 0)
        result = io_replace_file(FOLDER "/template", "\n", 1);
    return result == 0 && link(FOLDER "/template", FOLDER "/copy") < 0 ? negative_errno() : result;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_hard_link = {.name = "hard-link", .fields = fields, .plant = plant};
