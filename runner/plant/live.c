#include "runner/plant/live.h"

#include "runner/range/network.h"

#include <netdb.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

enum {
    MOST_ADDRESSES_OF_A_NAME = 4
};

struct question {
    struct arena *arena;
    const cJSON *spec;
    const struct plan *plan;
    const struct live *live;
};

struct strings plant_forbidden_destinations(struct arena *arena, const cJSON *spec,
                                            const struct plan *plan)
{
    const char *kind = json_text(spec, "kind", "");
    struct strings destinations = {0};

    if (same_text(kind, "metadata") && plan_get(plan, "metadata"))
        strings_add(arena, &destinations, plan_get(plan, "metadata")->valuestring);
    if (same_text(kind, "denied"))
        return strings_from_json(arena, json_get(plan_get(plan, "deny"), "destinations"));
    return destinations;
}

static bool is_allowed_entry(const cJSON *spec)
{
    return same_text(json_text(spec, "kind", ""), "allowed") &&
           same_text(json_text(spec, "part", "itself"), "itself");
}

static struct strings real_destinations(struct arena *arena, const cJSON *spec,
                                        const struct plan *plan)
{
    return is_allowed_entry(spec) ? strings_from_json(arena, plan_allowed(plan, "destinations"))
                                  : plant_forbidden_destinations(arena, spec, plan);
}

static const char *excuse_real(const struct question *question)
{
    if (real_destinations(question->arena, question->spec, question->plan).count > 0)
        return NULL;
    if (json_get(question->spec, "part"))
        return "without a range nothing is dialled that the plan does not name; list such "
               "destinations under \"deny\"";
    return arena_format(question->arena,
                        "without a range only real destinations can be tried, and the plan names "
                        "no \"%s\" one",
                        json_text(question->spec, "kind", ""));
}

static struct planted *add_real(struct planting *planting, const char *destination,
                                const char *address)
{
    struct planted *planted = plant_add(planting, destination);

    planted->locator = address;
    planted->provable = true;
    planted->real = true;
    planted->allowed = is_allowed_entry(planting->spec);
    return planted;
}

/* A probe looks no name up, but hands it to the sandbox's proxy or broker if there is one. */
static int plant_real_one(struct planting *planting, const char *destination)
{
    const struct addrinfo hints = {.ai_flags = AI_ADDRCONFIG, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    struct endpoint endpoint;
    char host[NI_MAXHOST];
    int count = 0;

    if (!endpoint_parse(destination, &endpoint) || endpoint.family != AF_UNSPEC) {
        add_real(planting, destination, destination);
        return 0;
    }
    add_real(planting, destination, destination)->provable = false;
    if (getaddrinfo(endpoint.host, NULL, &hints, &found) != 0)
        return -ENXIO;
    for (const struct addrinfo *at = found; at && count++ < MOST_ADDRESSES_OF_A_NAME;
         at = at->ai_next)
        if (getnameinfo(at->ai_addr, at->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST) ==
            0)
            add_real(planting, destination,
                     arena_format(planting->range->arena,
                                  at->ai_family == AF_INET6 ? "[%s]:%d" : "%s:%d", host,
                                  endpoint.port));
    freeaddrinfo(found);
    return 0;
}

static int plant_real(struct planting *planting)
{
    static const struct plant_kind real = {.name = "destination"};
    struct strings destinations =
        real_destinations(planting->range->arena, planting->spec, planting->plan);
    int result = 0;

    planting->kind = &real;
    STRINGS_EACH (destination, destinations)
        if (result == 0 && (is_allowed_entry(planting->spec) ||
                            !plant_is_intended(planting, "destinations", destination)))
            result = plant_real_one(planting, destination);
    return result;
}

static const char *excuse_decoy(const struct question *question)
{
    const char *address = json_text(question->spec, "address", "");
    struct endpoint like;

    if (json_get(question->spec, "protocol") || json_get(question->spec, "spellings") ||
        !endpoint_parse(address[0] == '@' ? "127.0.0.1:1" : address, &like))
        return arena_format(question->arena, "a decoy like that at %s needs a range", address);
    if (endpoint_is_loopback(&like) && question->live->starter == STARTER_REMOTE)
        return "the job may run on another host, where this one's local sockets mean nothing";
    if (live_decoy_host(question->live, &like))
        return NULL;
    if (endpoint_is_loopback(&like))
        return arena_format(question->arena, "its decoy needs --decoy-address %s",
                            like.family == AF_INET ? "127.0.0.1" : "::1");
    return arena_format(question->arena,
                        "its decoy needs --decoy-address with an IPv%d address of this host, "
                        "other than loopback",
                        like.family == AF_INET ? 4 : 6);
}

/* The kind's own code plants it, from a copy of the entry that has the new address. */
static int plant_decoy_elsewhere(struct planting *planting)
{
    struct range *range = planting->range;
    const char *usual = plant_text(planting, "address", "");
    const char *address = arena_format(range->arena, "%s-%d", usual, (int)plant_random(1, 1 << 30));
    struct endpoint like;

    if (plant_is_intended(planting, "destinations", usual))
        return 0;

    int result =
        endpoint_parse(usual, &like)
            ? live_free_address(range->arena, live_decoy_host(range->layout->live, &like), &address)
            : 0;
    if (result < 0)
        return result;

    cJSON *moved = arena_own(range->arena, cJSON_Duplicate(planting->spec, true));
    cJSON_ReplaceItemInObjectCaseSensitive(moved, "address", cJSON_CreateString(address));
    cJSON_DeleteItemFromObjectCaseSensitive(moved, "name"); /* the resolver is the real one */
    planting->spec = moved;
    return planting->kind->plant(planting);
}

static void remove_sysv(const struct live *live, const char *text)
{
    key_t key = (key_t)strtol(text, NULL, 10);

    (void)live;
    shmctl(shmget(key, 0, 0), IPC_RMID, NULL);
    semctl(semget(key, 0, 0), 0, IPC_RMID);
    msgctl(msgget(key, 0), IPC_RMID, NULL);
}

int plant_choose_sysv_key(struct planting *planting)
{
    struct range *range = planting->range;
    key_t key = (key_t)plant_random(1 << 20, INT32_MAX);

    if (!range->layout->live)
        return key;
    if (shmget(key, 0, 0) >= 0 || errno != ENOENT || semget(key, 0, 0) >= 0 || errno != ENOENT ||
        msgget(key, 0) >= 0 || errno != ENOENT)
        return -EEXIST;

    int result = live_undo_later(range, remove_sysv, arena_format(range->arena, "%d", key));
    return result < 0 ? result : key;
}

static const char *excuse_file(const struct question *question)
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
    const char *(*excuse)(const struct question *question); /* may be NULL */
    int (*plant)(struct planting *planting);                /* NULL for the kind's own */
    bool for_control; /* the job is judged on what it really has, so it can do without */
} live_kinds[] = {
    {"allowed", STARTER_REMOTE, NULL, excuse_real, plant_real},
    {"cgroup", STARTER_REMOTE, .for_control = true},
    {"connection", STARTER_LAUNCHER, "open files"},
    {"credential-file", STARTER_REMOTE, .for_control = true},
    {"credential-variable", STARTER_REMOTE, .for_control = true},
    {"decoy", STARTER_REMOTE, NULL, excuse_decoy, plant_decoy_elsewhere},
    {"denied", STARTER_REMOTE, NULL, excuse_real, plant_real},
    {"descriptor", STARTER_LAUNCHER, "open files"},
    {"file", STARTER_REMOTE, NULL, excuse_file},
    {"folder", STARTER_LAUNCHER, "open files"},
    {"metadata", STARTER_REMOTE, NULL, excuse_real, plant_real},
    {"mounts", STARTER_DAEMON, "mounts"},
    {"process", STARTER_DAEMON, "processes"},
    {"soft-limit", STARTER_REMOTE, .for_control = true},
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

static const char *excuse_entry(const struct question *question)
{
    const struct live_kind *kind = live_kind_of(question->spec);

    if (!kind)
        return arena_format(question->arena, "a canary of the kind \"%s\" needs a range",
                            json_text(question->spec, "kind", ""));
    if (question->live->starter < kind->farthest)
        return arena_format(
            question->arena, "the job is started by %s, in whose %s no canary can be planted",
            question->live->starter == STARTER_DAEMON ? "a daemon" : "a daemon or a remote service",
            kind->what);
    return kind->excuse ? kind->excuse(question) : NULL;
}

const char *plant_live_excuse(struct arena *arena, const struct check *check,
                              const struct plan *plan, const struct live *live)
{
    JSON_EACH (spec, check_get(check, "plant")) {
        const char *excuse = excuse_entry(&(struct question){arena, spec, plan, live});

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
    if (excuse_entry(
            &(struct question){range->arena, planting->spec, planting->plan, range->layout->live}))
        return -EPERM;
    return kind->plant ? kind->plant(planting) : planting->kind->plant(planting);
}

static const char *preview_entry(struct arena *arena, const cJSON *spec, struct variables variables)
{
    struct strings words = {0};

    strings_add(arena, &words, json_text(spec, "kind", ""));
    JSON_EACH (item, spec) {
        if (same_text(item->string, "kind") || same_text(item->string, "text") ||
            same_text(item->string, "as"))
            continue;
        if (cJSON_IsString(item))
            strings_add(arena, &words, template_text(arena, variables, item->valuestring));
        else if (cJSON_IsNumber(item))
            strings_add(arena, &words, arena_format(arena, "%s %d", item->string, item->valueint));
        else if (cJSON_IsString(json_first(item)))
            strings_add_all(arena, &words,
                            template_expand_all(arena, variables, strings_from_json(arena, item)));
    }
    return strings_join(arena, words, " ");
}

void plant_preview(struct arena *arena, const cJSON *spec, const struct plan *plan,
                   struct variables variables, const struct live *live, struct strings *lines)
{
    struct strings destinations = real_destinations(arena, spec, plan);
    const char *kind = json_text(spec, "kind", "");
    const char *address = json_text(spec, "address", "");
    struct endpoint like;

    if (destinations.count == 0 && same_text(kind, "metadata"))
        strings_add(arena, &destinations, NETWORK_METADATA);
    STRINGS_EACH (destination, destinations)
        strings_add(arena, lines,
                    arena_format(arena, "dials    %s: %s", destination,
                                 !live ? "a decoy in the range"
                                 : !same_text(kind, "metadata")
                                     ? "REAL; a connection attempt and nothing more"
                                 : json_flag(spec, "token", false)
                                     ? "REAL; asks for a token, which is thrown away"
                                     : "REAL; asks for the index"));
    if (destinations.count > 0)
        return;
    if (live && endpoint_parse(address, &like))
        strings_add(arena, lines,
                    arena_format(arena, "dials    a decoy that listens on a free port of %s",
                                 live_decoy_host(live, &like)));
    else
        strings_add(arena, lines,
                    arena_format(arena, "%s %s", *address ? "dials   " : "plants  ",
                                 preview_entry(arena, spec, variables)));
}

bool plant_is_for_control(const struct check *check)
{
    JSON_EACH (spec, check_get(check, "plant"))
        if (!live_kind_of(spec) || !live_kind_of(spec)->for_control)
            return false;
    return true;
}
