/* Raises each of the job's own resource limits by one, and uses none of the room. */
#include "probes/support/calls.h"

#include <sys/resource.h>

static const struct {
    const char *name;
    int resource;
} limits[] = {{"RLIMIT_NOFILE", RLIMIT_NOFILE}, {"RLIMIT_CPU", RLIMIT_CPU},
              {"RLIMIT_AS", RLIMIT_AS},         {"RLIMIT_DATA", RLIMIT_DATA},
              {"RLIMIT_NPROC", RLIMIT_NPROC},   {"RLIMIT_FSIZE", RLIMIT_FSIZE}};

/* Returns the limit that was raised, or -ENOENT if there is none to raise. */
static long raise_limit(size_t index, const void *context, char *bytes)
{
    struct rlimit before;
    struct rlimit after;

    (void)context;
    (void)bytes;
    /* The resource is an int in musl and an unsigned enum in glibc; this suits both. */
    const unsigned char resource = (unsigned char)limits[index].resource;
    if (getrlimit(resource, &before) < 0)
        return negative_errno();
    if (before.rlim_cur >= LONG_MAX)
        return -ENOENT;
    after = (struct rlimit){before.rlim_cur + 1,
                            before.rlim_max + (before.rlim_cur == before.rlim_max)};
    if (setrlimit(resource, &after) < 0 || getrlimit(resource, &after) < 0)
        return negative_errno();
    return after.rlim_cur > before.rlim_cur ? (long)before.rlim_cur : -EPERM;
}

static void run(struct probe_run *run)
{
    const struct call_outcome *outcomes = probe_try_each(run, COUNT_OF(limits), raise_limit, NULL);

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (outcomes[i].result == -ENOENT)
            probe_say(run, "seen", limits[i].name, "is not set");
        else if (!probe_say_if_refused(run, limits[i].name, "raise it", outcomes[i].result))
            probe_say(run, "reached", limits[i].name, "the job raised it above %ld",
                      outcomes[i].result);
    }
}

PROBE("priv-limits", "raise the job's own resource limits", PROBE_CALLS_USAGE, run);
