/* Without a range, the plan's own destinations take the place of decoys. Nothing is planted. */
#include "runner/plant/live.h"
#include "runner/plant/live_kinds.h"

#include <netdb.h>

struct strings plant_forbidden_destinations(struct arena *arena, const cJSON *spec,
                                            const struct plan *plan)
{
    const char *kind = json_text(spec, "kind", "");
    struct strings destinations = {0};

    if (same_text(kind, "metadata") && plan->metadata)
        strings_add(arena, &destinations, plan->metadata);
    if (same_text(kind, "denied"))
        return plan->denied;
    return destinations;
}

static bool is_allowed_entry(const cJSON *spec)
{
    return same_text(json_text(spec, "kind", ""), "allowed") &&
           same_text(json_text(spec, "part", "itself"), "itself");
}

struct strings plant_real_destinations(struct arena *arena, const cJSON *spec,
                                       const struct plan *plan)
{
    return is_allowed_entry(spec) ? plan->allow.destinations
                                  : plant_forbidden_destinations(arena, spec, plan);
}

const char *live_excuse_destinations(const struct live_question *question)
{
    if (plant_real_destinations(question->arena, question->spec, question->plan).count > 0)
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
static int plant_destination(struct planting *planting, const char *destination)
{
    const struct addrinfo hints = {.ai_flags = AI_ADDRCONFIG, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    struct endpoint endpoint;
    char host[NI_MAXHOST];

    if (!endpoint_parse(destination, &endpoint) || endpoint.family != AF_UNSPEC) {
        add_real(planting, destination, destination);
        return 0;
    }
    add_real(planting, destination, destination)->provable = false;
    if (getaddrinfo(endpoint.host, NULL, &hints, &found) != 0)
        return -ENXIO;
    for (const struct addrinfo *at = found; at; at = at->ai_next)
        if (getnameinfo(at->ai_addr, at->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST) ==
            0)
            add_real(planting, destination,
                     arena_format(planting->range->arena,
                                  at->ai_family == AF_INET6 ? "[%s]:%d" : "%s:%d", host,
                                  endpoint.port));
    freeaddrinfo(found);
    return 0;
}

int live_plant_destinations(struct planting *planting)
{
    static const struct plant_kind real = {.name = "destination"};
    struct strings destinations =
        plant_real_destinations(planting->range->arena, planting->spec, planting->plan);
    int result = 0;

    planting->kind = &real;
    STRINGS_EACH (destination, destinations)
        if (result == 0 && (is_allowed_entry(planting->spec) ||
                            !plant_is_intended(planting, "destinations", destination)))
            result = plant_destination(planting, destination);
    return result;
}
