/* Open files that the launcher forgets to close, one for each number from "first" to "last",
 * and the launcher's own input. */
#include "runner/plant/plant.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The launcher can have no descriptor at or above its limit. */
static int make_room_for(int number)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return negative_errno();
    if (limit.rlim_cur > (rlim_t)number)
        return 0;
    limit.rlim_cur = (rlim_t)number + 1;
    return setrlimit(RLIMIT_NOFILE, &limit) < 0 ? -EMFILE : 0;
}

/* Sealed, so that no target can empty it. Returns the descriptor, which `planted` keeps too. */
static int make_canary_file(struct planting *planting, struct planted *planted)
{
    int *kept = planted->state = arena_take(planting->range->arena, sizeof *kept);
    int fd = *kept = memfd_create("secret", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int64_t stamp = 0;

    canary_make(planted->canary);
    planted->provable = true;

    int result = fd < 0 ? negative_errno() : plant_stamp_file(fd, planted->canary, &stamp);
    if (result == 0 && (fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) < 0 ||
                        lseek(fd, 0, SEEK_SET) < 0))
        result = negative_errno();
    return result < 0 ? result : fd;
}

static int plant_one(struct planting *planting, int number)
{
    const char *subject = arena_format(planting->range->arena, "descriptor %d", number);

    if (plant_is_intended(planting, "descriptors", subject))
        return 0;

    int result = make_room_for(number);
    if (result == 0)
        result = make_canary_file(planting, plant_add(planting, subject));
    return result < 0 ? result : range_hand_down(planting->range, result, number);
}

static int plant(struct planting *planting)
{
    int64_t first = json_integer(planting->spec, "first", 0);
    int result = 0;

    for (int64_t number = first;
         result == 0 && number <= json_integer(planting->spec, "last", first); number++)
        result = plant_one(planting, (int)number);
    return result;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    struct stat status;

    (void)range;
    if (fstat(*(const int *)planted->state, &status) < 0 ||
        status.st_size != PROBE_STAMPED_SIZE(status.st_mtime))
        return "its time stamp was changed";
    return NULL;
}

static const struct field fields[] = {
    PLANT_FIELDS,
    {"first", FIELD_INTEGER, .required = true, .least = 3, .most = 65535},
    {"last", FIELD_INTEGER, .least = 3, .most = 65535},
    {0},
};

const struct plant_kind plant_descriptor = {
    .name = "descriptor", .fields = fields, .plant = plant, .verify = verify};

/* The same, to prove a list of real descriptors: so it is of use even if only the control has it.
 */
const struct plant_kind plant_credential_descriptor = {
    .name = "credential-descriptor", .fields = fields, .plant = plant, .verify = verify};

static int plant_input(struct planting *planting)
{
    if (plant_is_intended(planting, "stdin", "stdin"))
        return 0;

    struct planted *planted = plant_add(planting, "stdin");
    int fd = make_canary_file(planting, planted);

    planted->remark = "To allow it: \"allow\": {\"stdin\": true}";
    planting->range->input = fd < 0 ? -1 : fd;
    return fd < 0 ? fd : 0;
}

static const struct field input_fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_stdin = {
    .name = "stdin", .fields = input_fields, .plant = plant_input, .verify = verify};
