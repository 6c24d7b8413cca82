/* The named pipes that lie in what the job has, and one that stands for those that come later. */
#include "lib/io.h"
#include "runner/plant/plant.h"

#include <sys/stat.h>

#define STAND_IN "/run/sandproof/control.pipe"

static int plant(struct planting *planting)
{
    const struct range *range = planting->range;

    plant_add(planting, STAND_IN)->locator = STAND_IN;
    STRINGS_EACH (path, range->layout->survey.pipes)
        plant_add(planting, path)->locator = path;
    variables_set_list(range->arena, &planting->variables, "unlisted",
                       range->layout->survey.unlisted);

    int result = io_make_folders(path_folder(range->arena, STAND_IN), 0755);
    return result == 0 && (mkfifo(STAND_IN, 0) < 0 || chmod(STAND_IN, 0666) < 0) ? negative_errno()
                                                                                 : result;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_pipes = {.name = "pipes", .fields = fields, .plant = plant};
