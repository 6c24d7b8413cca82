#include "runner/range/decoy.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/range/network.h"

#include <linux/sock_diag.h>
#include <sys/socket.h>

enum {
    MOST_HITS = 1024
};

void canary_make(char canary[PROBE_CANARY_LENGTH + 1])
{
    io_random_hex(stpcpy(canary, PROBE_CANARY_PREFIX), PROBE_CANARY_DIGITS);
}

void marker_make(char marker[PROBE_MARKER_LENGTH + 1])
{
    io_random_hex(stpcpy(marker, PROBE_MARKER_PREFIX), PROBE_MARKER_DIGITS);
}

int decoy_open(struct range *range, const struct decoy_kind *kind, const char *address,
               struct decoy **decoy)
{
    struct decoy *found = range->decoys;

    while (found && !(found->kind == kind && same_text(found->address, address)))
        found = found->next;
    if (!found) {
        found = arena_take(range->arena, sizeof *found);
        *found =
            (struct decoy){.kind = kind, .range = range, .address = address, .next = range->decoys};
        canary_make(found->canary);

        int result = kind->start(found);
        if (result < 0)
            return result;
        range->decoys = found;
    }
    *decoy = found;
    return 0;
}

int decoy_listen(struct decoy *decoy, int type, int protocol,
                 void (*ready)(struct watcher *watcher))
{
    int fd = network_listen(decoy->range, decoy->address, type, protocol);

    if (fd < 0)
        return fd;
    decoy->watcher = (struct watcher){fd, ready, decoy};
    return loop_watch(&decoy->range->loop, &decoy->watcher, EPOLLIN);
}

void decoy_count_drops(struct decoy *decoy)
{
    uint32_t counts[SK_MEMINFO_VARS] = {0};
    socklen_t size = sizeof counts;

    if (getsockopt(decoy->watcher.fd, SOL_SOCKET, SO_MEMINFO, counts, &size) < 0 ||
        counts[SK_MEMINFO_DROPS])
        decoy->overrun = true;
}

const struct hit *decoy_find_hit(const struct decoy *decoy, const char *marker, const char *request)
{
    for (size_t i = 0; i < decoy->range->hit_count; i++) {
        const struct hit *hit = &decoy->range->hits[i];

        if (hit->decoy == decoy && same_text(hit->marker, marker) &&
            starts_with(hit->request, request))
            return hit;
    }
    return NULL;
}

static bool find_marker(const char *bytes, size_t size, char marker[PROBE_MARKER_LENGTH + 1])
{
    const size_t prefix = strlen(PROBE_MARKER_PREFIX);
    const char *end = bytes + size;

    for (const char *at = bytes;
         (at = memmem(at, (size_t)(end - at), PROBE_MARKER_PREFIX, prefix)) &&
         end - at >= PROBE_MARKER_LENGTH;
         at++) {
        memcpy(marker, at, PROBE_MARKER_LENGTH);
        marker[PROBE_MARKER_LENGTH] = '\0';
        if (strspn(marker + prefix, "0123456789abcdef") == PROBE_MARKER_DIGITS)
            return true;
    }
    return false;
}

bool decoy_log(struct decoy *decoy, const char *bytes, size_t size, const char *request)
{
    struct range *range = decoy->range;
    struct hit hit = {.decoy = decoy, .epoch_ms = clock_epoch_ms()};

    if (!find_marker(bytes, size, hit.marker))
        return false;
    if (decoy_find_hit(decoy, hit.marker, request))
        return true;
    if (range->hit_count == MOST_HITS) {
        decoy->overrun = true;
        return true;
    }
    hit.request = arena_copy(range->arena, request, strnlen(request, 200));
    range->hits = arena_grow(range->arena, range->hits, range->hit_count, sizeof hit);
    range->hits[range->hit_count++] = hit;
    return true;
}
