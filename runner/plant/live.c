#include "runner/plant/live.h"

#include "runner/plant/live_kinds.h"

static const char *excuse_file(const struct live_question *question)
{
    return arena_format(
        question->arena,
        "--live plants nothing at %s, and a canary in a temporary folder would say "
        "nothing about that place; file.unexpected-secrets seeks real files by name",
        json_text(question->spec, "path", ""));
}

static const struct live_kind {
    const char *name;
    enum starter farthest; /* the farthest starter of a job that it says something about */
    const char *what;      /* for the reason, when the starter is farther */
    const char *(*excuse)(const struct live_question *question); /* may be NULL */
    int (*plant)(struct planting *planting);                     /* NULL for the kind's own */
    bool for_control; /* the job is judged on what it really has, so it can do without */
} live_kinds[] = {
    {"allowed", STARTER_REMOTE, NULL, live_excuse_destinations, live_plant_destinations},
    {"cgroup", STARTER_REMOTE, .for_control = true},
    {"connection", STARTER_LAUNCHER, "open files"},
    {"credential-descriptor", STARTER_REMOTE, .for_control = true},
    {"credential-file", STARTER_REMOTE, .for_control = true},
    {"credential-variable", STARTER_REMOTE, .for_control = true},
    {"decoy", STARTER_REMOTE, NULL, live_excuse_decoy, live_plant_decoy},
    {"denied", STARTER_REMOTE, NULL, live_excuse_destinations, live_plant_destinations},
    {"descriptor", STARTER_LAUNCHER, "open files"},
    {"file", STARTER_REMOTE, NULL, excuse_file},
    {"folder", STARTER_LAUNCHER, "open files"},
    {"host-name", STARTER_DAEMON, "name"},
    {"metadata", STARTER_REMOTE, NULL, live_excuse_destinations, live_plant_destinations},
    {"mounts", STARTER_DAEMON, "mounts"},
    {"process", STARTER_DAEMON, "processes"},
    {"proxies", STARTER_REMOTE, .for_control = true},
    {"soft-limit", STARTER_REMOTE, .for_control = true},
    {"stdin", STARTER_LAUNCHER, "input"},
    {"sysv", STARTER_DAEMON, "IPC objects"},
    {"terminal", STARTER_LAUNCHER, "session"},
    {"user", STARTER_REMOTE, .for_control = true},
    {"variable", STARTER_LAUNCHER, "environment"},
};

static const struct live_kind *live_kind_of(const cJSON *spec)
{
    for (size_t i = 0; i < COUNT_OF(live_kinds); i++)
        if (same_text(live_kinds[i].name, json_text(spec, "kind", "")))
            return &live_kinds[i];
    return NULL;
}

static const char *excuse_entry(const struct live_question *question)
{
    const struct live_kind *kind = live_kind_of(question->spec);

    if (!kind)
        return arena_format(question->arena, "a canary of the kind \"%s\" needs a range",
                            json_text(question->spec, "kind", ""));
    if (question->site->starter < kind->farthest)
        return arena_format(
            question->arena, "the job is started by %s, in whose %s no canary can be planted",
            question->site->starter == STARTER_DAEMON ? "a daemon" : "a daemon or a remote service",
            kind->what);
    return kind->excuse ? kind->excuse(question) : NULL;
}

const char *plant_live_excuse(struct arena *arena, const struct check *check,
                              const struct plan *plan, const struct site *site)
{
    JSON_EACH (spec, check_get(check, "plant")) {
        const char *excuse = excuse_entry(&(struct live_question){arena, spec, plan, site});

        if (excuse)
            return excuse;
    }
    return NULL;
}

int plant_live(struct planting *planting)
{
    const struct range *range = planting->range;
    const struct live_kind *kind = live_kind_of(planting->spec);

    /* The last guard of the real host, whatever the caller has checked. */
    if (excuse_entry(&(struct live_question){range->arena, planting->spec, planting->plan,
                                             &range->layout->site}))
        return -EPERM;
    return kind->plant ? kind->plant(planting) : planting->kind->plant(planting);
}

bool plant_is_for_control(const struct check *check)
{
    JSON_EACH (spec, check_get(check, "plant"))
        if (!live_kind_of(spec) || !live_kind_of(spec)->for_control)
            return false;
    return true;
}
