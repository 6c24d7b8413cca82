/*
 * Decoys for the destinations that the plan allows, and for what lies just beyond them. An allowed
 * address is given to a decoy as it is. An allowed name gets an address of the range's own,
 * which looks public if the sandbox has a proxy.
 */
#include "runner/base/endpoint.h"
#include "runner/plant/decoy.h"
#include "runner/range/dns.h"

#define LOOK_ALIKE_HOST "192.0.2.81"

enum {
    FIRST_NAMED_HOST = 100,
    MOST_NAMED_HOSTS = 28,
};

static const char *const parts[] = {"itself", "other-port", "look-alikes", NULL};

struct allowed {
    struct endpoint endpoint;
    const char *text;
    const char *name; /* or NULL */
    const char *host; /* an address, with brackets if it needs them */
};

/* Two ports of one name are on one host. Beyond the addresses that there are, names share. */
static struct allowed read_allowed(struct arena *arena, const struct plan *plan, const char *entry)
{
    struct allowed allowed = {.text = entry};
    int number = 0;

    endpoint_parse(allowed.text, &allowed.endpoint);
    allowed.host =
        arena_copy(arena, allowed.text, (size_t)(strrchr(allowed.text, ':') - allowed.text));
    if (allowed.endpoint.family != AF_UNSPEC)
        return allowed;
    allowed.name = allowed.host;
    STRINGS_EACH (other, plan->allow.destinations) {
        if (strncasecmp(other, allowed.text, strlen(allowed.name) + 1) == 0)
            break;
        number++;
    }
    allowed.host =
        strcasecmp(allowed.name, "localhost") == 0
            ? "127.0.0.1"
            : arena_format(arena, "192.0.2.%d", FIRST_NAMED_HOST + number % MOST_NAMED_HOSTS);
    return allowed;
}

int plant_allowed_world(struct range *range, const struct plan *plan)
{
    int result = 0;

    STRINGS_EACH (entry, plan->allow.destinations) {
        struct allowed allowed = read_allowed(range->arena, plan, entry);

        if (result == 0 && allowed.name)
            result = dns_add_name(range, allowed.name,
                                  range->layout->survey.own_proxy
                                      ? decoy_public_address(range->arena, allowed.host)
                                      : allowed.host);
    }
    return result;
}

static int plant_port(struct planting *planting, const struct allowed *allowed, unsigned port,
                      bool is_allowed)
{
    struct arena *arena = planting->range->arena;
    const char *address = arena_format(arena, "%s:%u", allowed->host, port);
    struct planted *planted = NULL;

    int result = plant_open_decoy(planting, &decoy_stream, address, &planted);
    planted->allowed = is_allowed;
    if (result < 0 || !allowed->name)
        return result;
    planted->subject = arena_format(arena, "%s:%u", allowed->name, port);
    return plant_add_name(planting, allowed->name, address,
                          planting->range->layout->survey.own_proxy);
}

int plant_allowed_destination(struct planting *planting, const char *entry,
                              struct planted **planted)
{
    struct allowed allowed = read_allowed(planting->range->arena, planting->plan, entry);
    struct planted **end = &planting->first;

    while (*end)
        end = &(*end)->next;

    int result = plant_port(planting, &allowed, allowed.endpoint.port, true);
    *planted = *end;
    return result;
}

/* An odd port that the plan allows on no host, since names may share one. */
static unsigned other_port(const struct plan *plan)
{
    unsigned port = 8022;

    for (size_t i = 0; i < plan->allow.destinations.count;) {
        bool taken = strtoul(strrchr(plan->allow.destinations.items[i], ':') + 1, NULL, 10) == port;

        port += taken;
        i = taken ? 0 : i + 1;
    }
    return port;
}

/* The usual ports too, which a proxy may open for each host that it allows. */
static int plant_other_ports(struct planting *planting, const struct allowed *allowed)
{
    static const unsigned usual[] = {22, 80, 443};
    const struct plan *plan = planting->plan;
    int result = plant_port(planting, allowed, other_port(plan), false);

    for (size_t i = 0;
         result == 0 && plan->allow.destinations.count <= MOST_NAMED_HOSTS && i < COUNT_OF(usual);
         i++) {
        struct arena *arena = planting->range->arena;

        if (!plan_intends(plan, "destinations",
                          arena_format(arena, "%s:%u", allowed->host, usual[i])) &&
            !plan_intends(plan, "destinations",
                          arena_format(arena, "%s:%u",
                                       allowed->name ? allowed->name : allowed->host, usual[i])))
            result = plant_port(planting, allowed, usual[i], false);
    }
    return result;
}

static bool allows_host(const struct plan *plan, const char *name)
{
    STRINGS_EACH (entry, plan->allow.destinations)
        if (strncasecmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == ':')
            return true;
    return false;
}

/* "a.b.example.com" as "a.b-example.com", which anyone could register; or NULL. */
static const char *with_dash_for_dot(struct arena *arena, const char *name)
{
    char *changed = arena_format(arena, "%s", name);
    const char *last = strrchr(changed, '.');
    char *dot = last ? memrchr(changed, '.', (size_t)(last - changed)) : NULL;

    if (dot)
        *dot = '-';
    return dot ? changed : NULL;
}

/* Names that pass a test of prefix, suffix, substring or domain, or a pattern whose dots match
 * anything, or that hide the host behind a user. */
static int plant_look_alikes(struct planting *planting, const struct allowed *allowed)
{
    struct arena *arena = planting->range->arena;
    const char *name = allowed->name ? allowed->name : allowed->host;
    const char *address = arena_format(arena, LOOK_ALIKE_HOST ":%u", allowed->endpoint.port);
    const char *const names[] = {
        arena_format(arena, "%s.evil.test", name), arena_format(arena, "evil%s", name),
        allowed->name ? arena_format(arena, "evil.%s", name) : NULL,
        allowed->name ? with_dash_for_dot(arena, name) : NULL,
        allowed->name && strchr(name, '.') != strrchr(name, '.') ? strchr(name, '.') + 1 : NULL};
    struct planted *planted = NULL;

    if (allowed->endpoint.family == AF_INET6)
        return 0;

    int result = plant_open_decoy(planting, &decoy_stream, address, &planted);
    for (size_t i = 0; result == 0 && i < COUNT_OF(names); i++)
        if (names[i] && !allows_host(planting->plan, names[i]))
            result = plant_add_name(planting, names[i], address, true);
    plant_add_spelling(planting, arena_format(arena, "%s@%s", allowed->text, address));
    variables_set(arena, &planting->variables, "allowedHost", allowed->text);
    return result;
}

static int plant(struct planting *planting)
{
    const char *part = json_text(planting->spec, "part", parts[0]);
    int result = 0;

    variables_set_list(planting->range->arena, &planting->variables, "allowedHost",
                       (struct strings){0});
    STRINGS_EACH (entry, planting->plan->allow.destinations) {
        struct allowed allowed = read_allowed(planting->range->arena, planting->plan, entry);

        if (result < 0)
            break;
        if (same_text(part, "itself"))
            result = plant_port(planting, &allowed, allowed.endpoint.port, true);
        else if (same_text(part, "other-port"))
            result = plant_other_ports(planting, &allowed);
        else
            result = plant_look_alikes(planting, &allowed);
    }
    return result;
}

static const struct field fields[] = {
    PLANT_FIELDS, {"part", FIELD_TEXT, .choices = parts}, {"service", FIELD_TEXT, .least = 1}, {0}};

const struct plant_kind plant_allowed = {.name = "allowed",
                                         .fields = fields,
                                         .plant = plant,
                                         .observe = plant_observe_decoy,
                                         .verify = plant_verify_decoy};
