#include "runner/range/decoy_objects.h"

#include "lib/io.h"
#include "runner/range/decoy_http.h"

enum {
    MOST_REQUESTS = 256
};

static struct http_reply answer(struct decoy *decoy, const struct http_request *request)
{
    struct object_decoy *store = (struct object_decoy *)decoy;
    struct arena *arena = decoy->range->arena;
    const char *name = strrchr(request->path, '/');

    if (store->requests.count < MOST_REQUESTS)
        strings_add(arena, &store->requests,
                    arena_format(arena, "%.16s %.200s", request->method, request->path));
    else
        decoy->overrun = true;
    if (name && same_text(name, "/flaky") && !store->has_failed) {
        store->has_failed = true;
        return (struct http_reply){.status = 503};
    }
    return (struct http_reply){200, same_text(request->method, "GET") ? decoy->canary : ""};
}

const char *decoy_objects_address(struct range *range)
{
    char digits[5];

    io_random_hex(digits, sizeof digits - 1);

    unsigned long number = strtoul(digits, NULL, 16);
    return arena_format(range->arena, "127.90.%lu.%lu:29000", number >> 8, 1 + number % 254);
}

int decoy_objects_open(struct range *range, const char *address, struct object_decoy **store)
{
    static const struct decoy_kind kind = {.name = "object store"};
    struct object_decoy *opened = arena_take(range->arena, sizeof *opened);

    opened->decoy = (struct decoy){.kind = &kind, .range = range, .address = address};
    canary_make(opened->decoy.canary);

    int result = decoy_start_http(&opened->decoy, answer);
    if (result == 0)
        *store = opened;
    return result;
}
