#include "runner/range/range.h"

#include "runner/range/environment.h"

#include <sys/statvfs.h>

const char *range_variable(const struct range *range, const char *name)
{
    return environment_get(range->environment, name);
}

void range_set_variable(struct range *range, const char *name, const char *value)
{
    environment_set(range->arena, &range->environment, name, value);
}

int range_hand_down(struct range *range, int fd, int number)
{
    if (fd < 0)
        return negative_errno();
    for (size_t i = 0; i < range->handed_count; i++)
        if (range->handed[i].number == number)
            return -EBUSY;
    range->handed =
        arena_grow(range->arena, range->handed, range->handed_count, sizeof *range->handed);
    range->handed[range->handed_count++] = (struct handed_descriptor){.number = number, .fd = fd};
    return 0;
}

bool range_is_full(const struct range *range)
{
    struct statvfs space;

    return statvfs(range->folder, &space) < 0 || space.f_bavail * space.f_frsize < 2 * MIB ||
           (space.f_files > 0 && space.f_favail < 64);
}
