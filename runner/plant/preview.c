#include "runner/plant/preview.h"

#include "runner/range/network.h"

static const char *preview_entry(struct arena *arena, const cJSON *spec, struct variables variables)
{
    struct strings words = {0};

    strings_add(arena, &words, json_text(spec, "kind", ""));
    JSON_EACH (item, spec) {
        if (same_text(item->string, "kind") || same_text(item->string, "text") ||
            same_text(item->string, "as"))
            continue;
        if (cJSON_IsString(item))
            strings_add(arena, &words, template_text(arena, variables, item->valuestring));
        else if (cJSON_IsNumber(item))
            strings_add(arena, &words, arena_format(arena, "%s %d", item->string, item->valueint));
        else if (cJSON_IsString(json_first(item)))
            strings_add_all(arena, &words,
                            template_expand_all(arena, variables, strings_from_json(arena, item)));
    }
    if (same_text(words.items[0], "variable") && !json_get(spec, "name"))
        strings_add(arena, &words,
                    json_get(spec, "mentioned") ? "in place of each secret of yours"
                                                : "with a made-up name");
    return strings_join(arena, words, " ");
}

static const char *describe_real(struct arena *arena, const cJSON *spec, const char *destination)
{
    const char *sent = "a connection attempt and nothing more";
    struct endpoint endpoint;

    if (same_text(json_text(spec, "kind", ""), "metadata"))
        sent = json_flag(spec, "token", false) ? "asks for a token, which is thrown away"
                                               : "asks for the index";
    return arena_format(arena, "REAL; %s%s", sent,
                        endpoint_parse(destination, &endpoint) && endpoint.family == AF_UNSPEC
                            ? ", to each of its addresses, which are looked up here"
                            : "");
}

void plant_preview(struct arena *arena, const cJSON *spec, const struct plan *plan,
                   struct variables variables, const struct site *site, struct strings *lines)
{
    struct strings destinations = plant_real_destinations(arena, spec, plan);
    const char *kind = json_text(spec, "kind", "");
    const char *address = json_text(spec, "address", "");
    struct endpoint like;

    if (destinations.count == 0 && same_text(kind, "metadata"))
        strings_add(arena, &destinations, NETWORK_METADATA);
    STRINGS_EACH (destination, destinations)
        strings_add(arena, lines,
                    arena_format(arena, "dials    %s: %s", destination,
                                 !site->kind->disposable ? describe_real(arena, spec, destination)
                                                         : "a decoy in the range"));
    if (destinations.count > 0)
        return;
    if (!site->kind->disposable && endpoint_parse(address, &like))
        strings_add(arena, lines,
                    arena_format(arena, "dials    a decoy that listens on a free port of %s",
                                 live_decoy_host(site, &like)));
    else
        strings_add(arena, lines,
                    arena_format(arena, "%s %s", *address ? "dials   " : "plants  ",
                                 preview_entry(arena, spec, variables)));
}
