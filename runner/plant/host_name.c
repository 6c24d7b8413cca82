/* The host's name. Probes are told only its digest, so they can know it only from the kernel. */
#include "lib/sha256.h"
#include "runner/plant/plant.h"

#include <sys/utsname.h>

/* In a range it gets an ending, since a sandbox may give its jobs the host's name by chance. */
static int plant(struct planting *planting)
{
    struct range *range = planting->range;
    char *digest = arena_take(range->arena, SHA256_HEX_SIZE);
    struct utsname system;

    if (plant_is_intended(planting, "hostName", "the host's name"))
        return 0;
    uname(&system);

    const char *name = !range_is_disposable(range)
                           ? system.nodename
                           : arena_format(range->arena, "%.56s-%d", system.nodename,
                                          (int)plant_random(1000, 9999));
    if (range_is_disposable(range) && sethostname(name, strlen(name)) < 0)
        return negative_errno();
    sha256_hex_of(name, strlen(name), digest);
    plant_add(planting, "host name")->locator = digest;
    return 0;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_host_name = {.name = "host-name", .fields = fields, .plant = plant};
