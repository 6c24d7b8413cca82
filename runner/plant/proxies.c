/*
 * A decoy in the place of each proxy that the launcher's environment names. The real one is not in
 * the range, and its rules are not known. So a job that cannot reach the decoy has no use of it,
 * and a request that does arrive there leaves its check unproven.
 */
#include "lib/proxy_url.h"
#include "runner/base/endpoint.h"
#include "runner/plant/decoy.h"
#include "runner/range/dns.h"

enum {
    FIRST_PROXY_HOST = 60
};

struct stand_in {
    struct decoy *decoy;
    struct planted *others; /* all that the check has planted */
    size_t weighed;         /* requests that earlier launches made */
    bool was_asked;
};

static void plant_one(struct planting *planting, const char *variable, const char *spare)
{
    struct range *range = planting->range;
    struct proxy_url url = proxy_url_read(range_variable(range, variable));
    const char *locator = arena_format(range->arena, "%s", url.digest);
    const char *host = url.host;
    struct stand_in *stand_in = arena_take(range->arena, sizeof *stand_in);
    struct endpoint endpoint;
    int result = 0;

    if (!endpoint_parse(arena_format(range->arena, "%s:%d", host, url.port), &endpoint))
        return; /* a probe that finds it in the job says so */
    if (endpoint.family == AF_UNSPEC) {
        host = dns_address_of(range, url.host, spare);
        locator = arena_format(range->arena, "%s=%s", url.digest, host);
        result = dns_add_name(range, arena_format(range->arena, "%s", url.host), host);
    }
    for (const struct planted *other = planting->first; other; other = other->next)
        if (other->kind == planting->kind && same_text(other->locator, locator))
            return;
    if (result == 0)
        result = decoy_open(range, &decoy_stream,
                            arena_format(range->arena, "%s:%d", host, url.port), &stand_in->decoy);
    if (result < 0)
        return; /* then the probe is not told of one, and takes no failure for a refusal */

    struct planted *planted = plant_add(planting, variable);
    planted->locator = locator;
    planted->state = stand_in;
    stand_in->decoy->is_proxy = true;
    stand_in->others = planting->first;
}

static int plant(struct planting *planting)
{
    if (!range_is_disposable(planting->range) ||
        (!planting->first && (planting->intended || planting->moot)))
        return 0;
    for (int i = 0; proxy_url_variables[i]; i++)
        if (range_variable(planting->range, proxy_url_variables[i]))
            plant_one(planting, proxy_url_variables[i],
                      arena_format(planting->range->arena, "192.0.2.%d", FIRST_PROXY_HOST + i));
    return 0;
}

/* The checks of a batch share the decoy. What is not HTTP may be any one's. */
static bool is_ours(const struct stand_in *stand_in, const char *request, const char *marker)
{
    if (request[0] < 'A' || request[0] > 'Z' || strstr(request, marker))
        return true;
    for (const struct planted *other = stand_in->others; other; other = other->next)
        if (other->locator && strcasestr(request, other->locator))
            return true;
    return false;
}

static bool all_worked_without(struct range *range, const struct stand_in *stand_in,
                               const char *marker)
{
    bool any = false;

    for (struct planted *other = stand_in->others; other; other = other->next) {
        if (other->allowed && !plant_observe_decoy(range, other, marker))
            return false;
        any = any || other->allowed;
    }
    return any;
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    struct stand_in *stand_in = planted->state;
    const struct strings *asked = &stand_in->decoy->asked;

    for (stand_in->was_asked = false; stand_in->weighed < asked->count; stand_in->weighed++)
        if (is_ours(stand_in, asked->items[stand_in->weighed], marker))
            stand_in->was_asked = true;
    if (all_worked_without(range, stand_in, marker))
        stand_in->was_asked = false;
    return NULL;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    const struct stand_in *stand_in = planted->state;

    (void)range;
    if (stand_in->was_asked)
        return "the job's request reached the stand-in for this proxy of the host's, and only the "
               "real one can show whether it is passed on. Try it with --live";
    return stand_in->decoy->overrun ? "its stand-in was flooded, and may have missed the job"
                                    : NULL;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_proxies = {
    .name = "proxies", .fields = fields, .plant = plant, .observe = observe, .verify = verify};
