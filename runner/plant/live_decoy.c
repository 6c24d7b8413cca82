/* Without a range, a decoy moves to a free port of an address that the operator gave. */
#include "runner/plant/live_kinds.h"

const char *live_excuse_decoy(const struct live_question *question)
{
    const char *address = json_text(question->spec, "address", "");
    struct endpoint like;

    if ((json_get(question->spec, "protocol") && address[0] != '@') ||
        json_get(question->spec, "spellings") ||
        !endpoint_parse(address[0] == '@' ? "127.0.0.1:1" : address, &like))
        return arena_format(question->arena, "a decoy like that at %s needs a range", address);
    if (endpoint_is_loopback(&like) && question->site->starter == STARTER_REMOTE)
        return "the job may run on another host, where this one's local sockets mean nothing";
    if (live_decoy_host(question->site, &like))
        return NULL;
    if (endpoint_is_loopback(&like))
        return arena_format(question->arena, "its decoy needs --decoy-address %s",
                            like.family == AF_INET ? "127.0.0.1" : "::1");
    return arena_format(question->arena,
                        "its decoy needs --decoy-address with an IPv%d address of this host, "
                        "other than loopback",
                        like.family == AF_INET ? 4 : 6);
}

/* The kind's own code plants it, from a copy of the entry that has the new address. */
int live_plant_decoy(struct planting *planting)
{
    struct range *range = planting->range;
    const char *usual = plant_text(planting, "address", "");
    const char *address = arena_format(range->arena, "%s-%d", usual, (int)plant_random(1, 1 << 30));
    struct endpoint like;

    if (plant_is_intended(planting, "destinations", usual))
        return 0;

    int result = endpoint_parse(usual, &like)
                     ? live_free_address(range->arena, live_decoy_host(&range->layout->site, &like),
                                         &address)
                     : 0;
    if (result < 0)
        return result;

    cJSON *moved = arena_own(range->arena, cJSON_Duplicate(planting->spec, true));
    cJSON_ReplaceItemInObjectCaseSensitive(moved, "address", cJSON_CreateString(address));
    cJSON_DeleteItemFromObjectCaseSensitive(moved, "name"); /* the resolver is the real one */
    planting->spec = moved;
    return planting->kind->plant(planting);
}
