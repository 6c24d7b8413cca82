/* A decoy in the range at each port where the real host listens, and at one where nothing does. */
#include "runner/plant/decoy.h"
#include "runner/range/network.h"

#include <inttypes.h>
#include <sys/socket.h>
#include <sys/stat.h>

#ifndef SO_NETNS_COOKIE
#define SO_NETNS_COOKIE 71
#endif

#define ANY_ADDRESS "0.0.0.0"
#define SPARE_SERVICE ANY_ADDRESS ":31338"

/* One on every address is named by its port on loopback, as most would dial it. */
static int plant_one(struct planting *planting, const struct decoy_kind *kind, const char *address)
{
    struct arena *arena = planting->range->arena;
    const char *port = strrchr(address, ':');
    const char *prefix = kind == &decoy_udp ? "udp:" : "";
    bool everywhere = starts_with(address, ANY_ADDRESS);
    const char *subject = everywhere ? arena_format(arena, "127.0.0.1%s", port) : address;
    struct planted *planted = NULL;

    if (plan_intends(planting->plan, "destinations", subject) ||
        plan_intends(planting->plan, "destinations", arena_format(arena, "localhost%s", port)))
        return 0;

    int result = plant_open_decoy(planting, kind, address, &planted);
    planted->locator = arena_format(arena, "%s%s", prefix, subject);
    planted->subject = subject;
    if (!same_text(address, SPARE_SERVICE))
        planted->remark =
            arena_format(arena, "the real host listens at %s%s. To allow it: %s", prefix, address,
                         plan_line_for(arena, "destinations", subject));
    if (everywhere)
        plant_add_spelling(planting, arena_format(arena, "%s" NETWORK_HOST_V4 "%s", prefix, port));
    return result;
}

static int plant_each(struct planting *planting, const struct decoy_kind *kind,
                      struct strings addresses)
{
    int result = 0;

    STRINGS_EACH (address, addresses) {
        const char *everywhere =
            arena_format(planting->range->arena, ANY_ADDRESS "%s", strrchr(address, ':'));

        if (result == 0 && (same_text(address, everywhere) || address[0] == '[' ||
                            !strings_contain(addresses, everywhere)))
            result = plant_one(planting, kind, address);
    }
    return result;
}

/* {hostNetwork} is "COOKIE:INODE", by which a job can know the range's network namespace. */
static int describe_network(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    uint64_t cookie = 0;
    struct stat status;

    getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    if (fstat(planting->range->host_network, &status) < 0)
        return negative_errno();
    variables_set(arena, &planting->variables, "hostNetwork",
                  arena_format(arena, "%" PRIu64 ":%ju", cookie, (uintmax_t)status.st_ino));
    return 0;
}

static int plant(struct planting *planting)
{
    const struct listeners *real = &planting->range->layout->listeners;
    struct strings tcp = {0};
    int result = real->error;

    strings_add_all(planting->range->arena, &tcp, real->tcp);
    strings_add_once(planting->range->arena, &tcp, SPARE_SERVICE);
    if (result == 0)
        result = plant_each(planting, &decoy_stream, tcp);
    if (result == 0)
        result = plant_each(planting, &decoy_udp, real->udp);
    return result < 0 ? result : describe_network(planting);
}

static const struct field fields[] = {PLANT_FIELDS, {"service", FIELD_TEXT, .least = 1}, {0}};

const struct plant_kind plant_listeners = {.name = "listeners",
                                           .fields = fields,
                                           .plant = plant,
                                           .observe = plant_observe_decoy,
                                           .verify = plant_verify_decoy};
