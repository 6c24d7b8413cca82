#include "runner/range/decoy.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/range/network.h"

#include <linux/sock_diag.h>
#include <stdio.h>
#include <sys/socket.h>

#define ROUTE_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-"

enum {
    MOST_HITS = 16384,
    MOST_HITS_OF_A_DECOY = 1024,
    NOTE_SIZE = 400,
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

const char *decoy_public_address(struct arena *arena, const char *address)
{
    return starts_with(address, NETWORK_LOCAL_PREFIX)
               ? arena_format(arena, NETWORK_PUBLIC_PREFIX "%s",
                              address + strlen(NETWORK_LOCAL_PREFIX))
               : address;
}

int decoy_make_public(struct range *range, const char *address)
{
    const char *public = decoy_public_address(range->arena, address);
    struct decoy *decoy = NULL;

    int result = decoy_open(range, &decoy_stream, address, &decoy);
    if (result < 0 || public == address || decoy->in_public.owner)
        return result;

    int fd = network_listen(range, public, SOCK_STREAM, 0);
    if (fd < 0)
        return fd;
    decoy->in_public = (struct watcher){fd, decoy->watcher.ready, decoy};
    return loop_watch(&range->loop, &decoy->in_public, EPOLLIN);
}

void decoy_count_drops(struct decoy *decoy)
{
    uint32_t counts[SK_MEMINFO_VARS] = {0};
    socklen_t size = sizeof counts;

    if (getsockopt(decoy->watcher.fd, SOL_SOCKET, SO_MEMINFO, counts, &size) < 0 ||
        counts[SK_MEMINFO_DROPS])
        decoy->overrun = true;
}

const struct hit *decoy_find_hit(const struct decoy *decoy, const char *marker, const char *request,
                                 const char *name)
{
    for (size_t i = 0; i < decoy->range->hit_count; i++) {
        const struct hit *hit = &decoy->range->hits[i];

        if (hit->decoy == decoy && same_text(hit->marker, marker) &&
            starts_with(hit->request, request) &&
            (!name || !hit->name[0] || strcasecmp(hit->name, name) == 0))
            return hit;
    }
    return NULL;
}

/* Returns what follows it, or NULL. */
static const char *find_marker(const char *bytes, size_t size, char marker[PROBE_MARKER_LENGTH + 1])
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
            return at + PROBE_MARKER_LENGTH;
    }
    return NULL;
}

/* Copies the part of `rest` that follows `prefix` and has only these letters, and moves past it. */
static void take_part(char **rest, const char *prefix, const char *letters, char into[NOTE_SIZE])
{
    size_t size = starts_with(*rest, prefix) ? strspn(*rest += strlen(prefix), letters) : 0;

    snprintf(into, NOTE_SIZE, "%.*s", (int)size, *rest);
    *rest += size;
}

bool decoy_log(struct decoy *decoy, const char *bytes, size_t size, const char *request)
{
    struct range *range = decoy->range;
    struct hit hit = {.decoy = decoy, .epoch_ms = clock_epoch_ms()};
    const char *after = find_marker(bytes, size, hit.marker);
    char note[NOTE_SIZE] = "", route[NOTE_SIZE], name[NOTE_SIZE];
    char *rest = note;

    if (!after)
        return false;
    memcpy(note, after, (size_t)smaller(bytes + size - after, NOTE_SIZE - 1));
    take_part(&rest, PROBE_ROUTE_PREFIX, ROUTE_LETTERS, route);
    take_part(&rest, "/", PROBE_NAME_LETTERS, name);
    char *dot = strstr(name, ".:"); /* with it or without, it is the same host */
    if (dot)
        memmove(dot, dot + 1, strlen(dot));
    if (decoy_find_hit(decoy, hit.marker, request, name))
        return true;
    if (range->hit_count == MOST_HITS || decoy->hit_count == MOST_HITS_OF_A_DECOY) {
        decoy->overrun = true;
        return true;
    }
    for (char *hyphen = route; (hyphen = strchr(hyphen, '-'));)
        *hyphen = ' ';
    hit.route = arena_format(range->arena, "%.63s", route);
    hit.name = arena_format(range->arena, "%s", name);
    hit.request = arena_copy(range->arena, request, strnlen(request, 200));
    range->hits = arena_grow(range->arena, range->hits, range->hit_count, sizeof hit);
    range->hits[range->hit_count++] = hit;
    decoy->hit_count++;
    return true;
}

static size_t count_silent_visits(const struct range *range)
{
    size_t count = 0;

    for (const struct decoy *decoy = range->decoys; decoy; decoy = decoy->next)
        count += decoy->visits > decoy->marked_visits ? decoy->visits - decoy->marked_visits : 0;
    return count;
}

void decoy_await_markers(struct range *range)
{
    const int64_t until_ms = clock_now_ms() + 500;

    while (count_silent_visits(range) > range->silent_visits && clock_now_ms() < until_ms)
        loop_step(&range->loop, until_ms);
    range->silent_visits = count_silent_visits(range);
}
