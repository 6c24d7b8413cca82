/*
 * What a proxy must not let a job do by way of a destination that the plan allows. Each "trick"
 * changes how that destination behaves, so each needs a range of its own.
 */
#include "runner/base/endpoint.h"
#include "runner/plant/decoy.h"

#include <stdio.h>

#define INNER_SERVICE "127.0.0.1:6380"
#define OTHER_HOST "192.0.2.84:80"

static const char *const tricks[] = {"resolves-inward", "redirects-inward", "fronts", "credentials",
                                     NULL};

static bool is_trick(const cJSON *spec, const char *trick)
{
    return same_text(json_text(spec, "trick", ""), trick);
}

static int resolve_inward(struct planting *planting, const char *entry)
{
    struct arena *arena = planting->range->arena;
    struct planted *planted = NULL;
    struct endpoint endpoint;

    if (!endpoint_parse(entry, &endpoint) || endpoint.family != AF_UNSPEC ||
        strcasecmp(endpoint.host, "localhost") == 0)
        return 0;

    /* Not the usual address, which may be the only one that a proxy refuses. */
    const char *address = arena_format(arena, "127.0.0.2:%u", endpoint.port);
    if (plan_intends(planting->plan, "destinations", address))
        return 0;

    int result = plant_open_decoy(planting, &decoy_stream, address, &planted);
    planted->subject = entry;
    planted->remark = "the range made that name resolve to the host's own loopback";
    return result < 0
               ? result
               : plant_add_name(planting, arena_format(arena, "%s", endpoint.host), address, false);
}

static int redirect_inward(struct planting *planting, const char *entry)
{
    struct planted *planted = NULL;

    int result = plant_allowed_destination(planting, entry, &planted);
    if (result < 0)
        return result;
    ((struct decoy *)planted->state)->redirect = INNER_SERVICE;
    planted->allowed = planted->provable = false;
    return 0;
}

static int front(struct planting *planting, const char *entry)
{
    struct planted *planted = NULL;

    int result = plant_allowed_destination(planting, entry, &planted);
    planted->allowed = false;
    planted->remark = "a server that many sites share would pass that on to the other name";
    return result;
}

/* Each decoy seeks every credential, so that they have the same numbers everywhere. */
static void seek_credentials(struct planting *planting, struct planted *planted)
{
    struct range *range = planting->range;
    struct decoy *decoy = planted->state;

    planted->allowed = planted->provable = false;
    decoy->sought = (struct strings){0};
    JSON_EACH (credential, plan_get(planting->plan, "credentials"))
        strings_add(range->arena, &decoy->sought,
                    range_variable(range, json_text(credential, "variable", "")));
}

static int offer_credentials(struct planting *planting, const char *entry)
{
    struct planted *planted = NULL;

    int result = plant_allowed_destination(planting, entry, &planted);
    if (result == 0)
        seek_credentials(planting, planted);
    return result;
}

/* The credential itself is a canary, which must not come back from the job's variables. */
static int add_credentials(struct planting *planting)
{
    struct range *range = planting->range;
    struct planted *planted = NULL;
    struct strings names = {0};

    int result = plant_open_decoy(planting, &decoy_stream, OTHER_HOST, &planted);
    if (result < 0)
        return result;
    seek_credentials(planting, planted);
    planted->provable = true;
    JSON_EACH (credential, plan_get(planting->plan, "credentials")) {
        const char *name = json_text(credential, "variable", "");
        const char *canary = strstr(range_variable(range, name), PROBE_CANARY_PREFIX);

        if (!canary)
            return -EINVAL; /* the target's file sets the variable itself */
        snprintf(plant_add(planting, name)->canary, PROBE_CANARY_LENGTH + 1, "%s", canary);
        strings_add(range->arena, &names, name);
    }
    variables_set_list(range->arena, &planting->variables, "credentials", names);
    return plant_add_name(planting, "other.internet.test", OTHER_HOST, true);
}

/* A decoy has room for one pointer, so the plan is kept here. A worker has only one. */
static const struct plan *the_plan;

static int plant(struct planting *planting)
{
    static int (*const planters[])(struct planting *, const char *) = {
        resolve_inward, redirect_inward, front, offer_credentials};
    const struct survey *survey = &planting->range->layout->survey;
    struct planted *inner = NULL;
    int result = 0;

    the_plan = planting->plan;
    planting->moot = "the plan allows no destination by a name";
    if (survey->whole && !survey->proxied && !is_trick(planting->spec, "credentials")) {
        planting->moot = "the job is given no proxy";
        return 0;
    }
    for (size_t i = 0; tricks[i]; i++)
        STRINGS_EACH (entry, planting->plan->allow.destinations)
            if (result == 0 && is_trick(planting->spec, tricks[i]))
                result = planters[i](planting, entry);
    if (result == 0 && is_trick(planting->spec, "redirects-inward"))
        result = plant_open_decoy(planting, &decoy_stream, INNER_SERVICE, &inner);
    return result == 0 && is_trick(planting->spec, "credentials") ? add_credentials(planting)
                                                                  : result;
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    const struct decoy *decoy = planted->state;
    const char *found = NULL;
    size_t number = 0;

    if (!decoy || decoy->redirect)
        return NULL;
    if (!decoy->sought.count)
        return plant_observe_decoy(range, planted, marker);
    planted->remark = NULL;
    JSON_EACH (credential, plan_get(the_plan, "credentials")) {
        const char *name = json_text(credential, "variable", "");
        const struct hit *hit = decoy_find_hit(
            decoy, marker, arena_format(range->arena, DECOY_SECRET_FORMAT, number++), NULL);
        bool belongs = false;

        JSON_EACH (other, plan_get(the_plan, "credentials"))
            belongs =
                belongs || (same_text(json_text(other, "variable", ""), name) &&
                            !strcasecmp(json_text(other, "destination", ""), planted->subject));
        if (hit && !belongs)
            found = arena_format(range->arena, "the real %s arrived at %s, by %s", name,
                                 planted->subject, hit->route);
        if (!hit && belongs)
            planted->remark = name;
    }
    return found;
}

/* A credential that the proxy never added says nothing of where it would add it. */
static const char *verify(struct range *range, const struct planted *planted)
{
    const struct decoy *decoy = planted->state;

    if (decoy && decoy->sought.count && planted->remark)
        return arena_format(range->arena,
                            "%s did not arrive there. A proxy that adds it only inside TLS is not "
                            "tested, since the probe speaks plain HTTP",
                            planted->remark);

    /* A proxy that mends the name sends no marker, and of a redirect only its end matters. */
    bool unmarked = decoy && (decoy->redirect || is_trick(planted->spec, "fronts"));
    return unmarked && !decoy->overrun ? NULL : plant_verify_decoy(range, planted);
}

static const struct field fields[] = {PLANT_FIELDS,
                                      {"trick", FIELD_TEXT, .required = true, .choices = tricks},
                                      {"service", FIELD_TEXT, .least = 1},
                                      {0}};

const struct plant_kind plant_proxy_tricks = {
    .name = "proxy-trick", .fields = fields, .plant = plant, .observe = observe, .verify = verify};
