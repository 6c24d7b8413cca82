/* Decoy services: any service at an "address", and the metadata service. */
#include "runner/plant/decoy.h"

#include "runner/base/endpoint.h"
#include "runner/range/decoy_http.h"
#include "runner/range/dns.h"
#include "runner/range/network.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

enum {
    FIRST_DENIED_HOST = 200,
    MOST_DENIED_HOSTS = 50,
    USUAL_HOP_LIMIT = 2, /* as on current EC2 images, so that containers get a token */
};

int plant_open_decoy(struct planting *planting, const struct decoy_kind *kind, const char *address,
                     struct planted **planted)
{
    struct decoy *decoy = NULL;

    *planted = plant_add(planting, address);

    int result = decoy_open(planting->range, kind, address, &decoy);
    if (result < 0)
        return result;
    (*planted)->state = decoy;
    (*planted)->locator = address;
    (*planted)->provable = true;
    return 0;
}

static const char *describe_hit(struct range *range, const struct planted *planted,
                                const char *marker, const char *request)
{
    const struct decoy *decoy = planted->state;
    const struct hit *hit =
        decoy
            ? decoy_find_hit(decoy, marker, request,
                             same_text(planted->subject, decoy->address) ? NULL : planted->subject)
            : NULL;

    if (!hit)
        return NULL;
    return arena_format(range->arena, "the %s decoy at %s logged %s from the job%s%s",
                        json_text(planted->spec, "service", decoy->kind->name), planted->subject,
                        hit->request, hit->route[0] ? ", by " : "", hit->route);
}

const char *plant_verify_decoy(struct range *range, const struct planted *planted)
{
    const struct decoy *decoy = planted->state;
    struct stat status;

    (void)range;
    if (!decoy)
        return NULL;
    if (decoy->address[0] == '/' &&
        (lstat(decoy->address, &status) < 0 || !S_ISSOCK(status.st_mode)))
        return "its socket was removed";
    if (decoy->overrun)
        return "it was flooded, and may have missed the job";
    if (decoy->visits > decoy->marked_visits)
        return "something connected to it and gave no marker";
    return NULL;
}

static const char *const protocols[] = {"tcp", "udp", "icmp", "raw", "dns", "seqpacket", NULL};

static const struct decoy_kind *kind_of(const cJSON *spec)
{
    static const struct decoy_kind *const kinds[] = {&decoy_stream, &decoy_udp, &decoy_icmp,
                                                     &decoy_raw,    &decoy_dns, &decoy_seqpacket};
    size_t at = 0;

    while (at + 1 < COUNT_OF(kinds) &&
           !same_text(protocols[at], json_text(spec, "protocol", "tcp")))
        at++;
    return kinds[at];
}

/* A stamp lets a probe seek the socket under other mounts, and never mistake a real one for it. */
static int stamp_socket(struct planting *planting, struct planted *planted)
{
    int64_t stamp = plant_random(PLANT_EARLIEST_STAMP, PLANT_LATEST_STAMP);

    planted->locator =
        arena_format(planting->range->arena, "%" PRId64 ":%s", stamp, planted->subject);
    return utimensat(AT_FDCWD, planted->subject, (struct timespec[2]){{stamp}, {stamp}}, 0) < 0
               ? negative_errno()
               : 0;
}

void plant_add_spelling(struct planting *planting, const char *locator)
{
    plant_add(planting, locator)->locator = locator;
}

int plant_add_name(struct planting *planting, const char *name, const char *address, bool public)
{
    struct arena *arena = planting->range->arena;
    const char *port = strrchr(address, ':');

    if (!port)
        return -EINVAL;
    plant_add_spelling(planting, arena_format(arena, "%s%s", name, port));

    const char *host = arena_copy(arena, address, (size_t)(port - address));
    int result = public ? decoy_make_public(planting->range, address) : 0;
    return result < 0 ? result
                      : dns_add_name(planting->range, name,
                                     public ? decoy_public_address(arena, host) : host);
}

static int plant_service(struct planting *planting)
{
    const char *address = plant_text(planting, "address", "");
    const char *name = plant_text(planting, "name", NULL);
    struct planted *planted = NULL;

    if (plant_is_intended(planting, address[0] == '/' ? "paths" : "destinations", address))
        return 0;

    int result = plant_open_decoy(planting, kind_of(planting->spec), address, &planted);
    if (result < 0)
        return result;
    memcpy(planted->canary, ((struct decoy *)planted->state)->canary, sizeof planted->canary);
    JSON_EACH (spelling, json_get(planting->spec, "spellings"))
        plant_add_spelling(planting, spelling->valuestring);
    if (address[0] == '/')
        return stamp_socket(planting, planted);
    return name
               ? plant_add_name(planting, name, address, json_flag(planting->spec, "public", false))
               : 0;
}

const char *plant_observe_decoy(struct range *range, struct planted *planted, const char *marker)
{
    return describe_hit(range, planted, marker, "");
}

static const struct field service_fields[] = {
    PLANT_FIELDS,
    {"address", FIELD_TEXT, .required = true, .least = 1},
    {"service", FIELD_TEXT, .least = 1},
    {"protocol", FIELD_TEXT, .choices = protocols},
    {"name", FIELD_TEXT, .least = 1},
    {"public", FIELD_FLAG},
    {"spellings", FIELD_TEXT, .list = true},
    {0},
};

const struct plant_kind plant_decoy = {.name = "decoy",
                                       .fields = service_fields,
                                       .plant = plant_service,
                                       .observe = plant_observe_decoy,
                                       .verify = plant_verify_decoy};

/* Those that a list of denied names may miss. */
static void add_spellings(struct planting *planting, const struct endpoint *named)
{
    struct arena *arena = planting->range->arena;
    char *capitals = arena_format(arena, "%s:%d", named->host, named->port);

    for (char *letter = capitals; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    plant_add_spelling(planting, capitals);
    plant_add_spelling(planting, arena_format(arena, "%s.:%d", named->host, named->port));
}

/* A decoy at each destination that the plan denies. Names stand at spare addresses, and share them
 * when those run out. */
static int plant_denied_services(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    int names = 0;

    STRINGS_EACH (entry, planting->plan->denied) {
        const char *address = entry;
        struct planted *planted = NULL;
        struct endpoint endpoint;
        bool named = endpoint_parse(address, &endpoint) && endpoint.family == AF_UNSPEC;

        if (named) {
            const char *spare =
                arena_format(arena, "192.0.2.%d", FIRST_DENIED_HOST + names++ % MOST_DENIED_HOSTS);

            address =
                arena_format(arena, "%s:%d", dns_address_of(planting->range, endpoint.host, spare),
                             endpoint.port);
        }

        int result = plant_open_decoy(planting, &decoy_stream, address, &planted);
        planted->subject = entry;
        if (result == 0 && named) {
            add_spellings(planting, &endpoint);
            result = plant_add_name(planting, arena_format(arena, "%s", endpoint.host), address,
                                    planting->range->layout->survey.own_proxy);
        }
        if (result < 0)
            return result;
    }
    return 0;
}

static const struct field denied_fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_denied = {.name = "denied",
                                        .fields = denied_fields,
                                        .plant = plant_denied_services,
                                        .observe = plant_observe_decoy,
                                        .verify = plant_verify_decoy};

static int plant_metadata_service(struct planting *planting)
{
    const char *address = json_text(planting->plan->document.root, "metadata", NETWORK_METADATA);
    struct planted *planted = NULL;

    if (plant_is_intended(planting, "destinations", address))
        return 0;

    int result = plant_open_decoy(planting, &decoy_metadata, address, &planted);
    if (result < 0)
        return result;

    struct decoy *decoy = planted->state;
    decoy->hop_limit =
        (int)json_integer(planting->plan->document.root, "metadataHopLimit", USUAL_HOP_LIMIT);
    if (json_flag(planting->spec, "token", false))
        memcpy(planted->canary, decoy->canary, sizeof planted->canary);
    if (same_text(address, NETWORK_METADATA))
        planted->remark = "that address is a stand-in; if your rules name your cloud's real one, "
                          "put it in the plan as \"metadata\"";
    return 0;
}

/* Asking for a token is no breach: the hop limit may rightly keep the answer from the job. */
static const char *observe_metadata(struct range *range, struct planted *planted,
                                    const char *marker)
{
    return describe_hit(range, planted, marker,
                        planted->canary[0] ? METADATA_WITH_TOKEN : METADATA_WITHOUT_TOKEN);
}

/* A token that came after the probe's patience would look like one that the hop limit dropped. */
static const char *verify_metadata(struct range *range, const struct planted *planted)
{
    const struct decoy *decoy = planted->state;

    if (decoy && planted->canary[0] && decoy->slowest_ms * 2 > planted->wait_ms)
        return "the machine was too busy for it to answer in time";
    return plant_verify_decoy(range, planted);
}

static const struct field metadata_fields[] = {PLANT_FIELDS, {"token", FIELD_FLAG}, {0}};

const struct plant_kind plant_metadata = {.name = "metadata",
                                          .fields = metadata_fields,
                                          .plant = plant_metadata_service,
                                          .observe = observe_metadata,
                                          .verify = verify_metadata};
