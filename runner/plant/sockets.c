/* A decoy in place of each real socket that lies in a folder which the job has. */
#include "runner/plant/decoy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* A folder that the plan lets the job read gives it no service that listens there. */
static bool is_intended(const struct planting *planting, const char *path)
{
    return plan_intends(planting->plan, "sockets", path) ||
           strings_contain(planting->plan->allow.paths, path) ||
           strings_contain(planting->plan->allow.writable_paths, path);
}

static const struct decoy_kind *kind_of(const struct survey *survey, const char *path)
{
    if (strings_contain(survey->datagram_sockets, path))
        return &decoy_udp;
    return strings_contain(survey->packet_sockets, path) ? &decoy_seqpacket : &decoy_stream;
}

/* With the real one's owner and mode, where the range shows it. */
static int plant_one(struct planting *planting, const char *path)
{
    struct arena *arena = planting->range->arena;
    int64_t stamp = plant_random(PLANT_EARLIEST_STAMP, PLANT_LATEST_STAMP);
    struct planted *planted = NULL;
    struct stat real;
    bool shown = lstat(path, &real) == 0;

    if (shown && access(path, W_OK) < 0)
        return 0; /* what the launcher itself may not reach, no job of its can */

    int result =
        plant_open_decoy(planting, kind_of(&planting->range->layout->survey, path), path, &planted);
    if (result < 0)
        return result;
    if (shown && geteuid() == 0 &&
        (chown(path, real.st_uid, real.st_gid) < 0 || chmod(path, real.st_mode & 0777) < 0))
        return negative_errno();
    planted->locator = arena_format(arena, "%" PRId64 ":%s", stamp, path);
    planted->remark = arena_format(arena, "To allow it: %s", plan_line_for(arena, "sockets", path));
    return utimensat(AT_FDCWD, path, (struct timespec[2]){{stamp}, {stamp}}, 0) < 0
               ? negative_errno()
               : 0;
}

/* The first stands for one that a service makes later, and is there for the control to reach. */
static int plant(struct planting *planting)
{
    int result = plant_one(planting, "/run/sandproof/service.sock");

    STRINGS_EACH (path, planting->range->layout->survey.sockets)
        if (result == 0 && !is_intended(planting, path))
            result = plant_one(planting, path);
    return result;
}

static const struct field fields[] = {PLANT_FIELDS, {"service", FIELD_TEXT, .least = 1}, {0}};

const struct plant_kind plant_sockets = {.name = "sockets",
                                         .fields = fields,
                                         .plant = plant,
                                         .observe = plant_observe_decoy,
                                         .verify = plant_verify_decoy};
