/* The values that are tried, by the kind of field. Each line of a table is "HOW VALUE", or
 * several edits without a text and with ";" between them. */
#include "runner/base/pointer.h"
#include "runner/fuzz_service/surface.h"

#define FAR "var/tmp/sandproof-far/"

static const char *const of_any[] = {"unset", "set null", "set []", "set {}", "list", NULL};

static const char *const of_source[] = {"set \"\"", "first \"\"", "last \"\"", "last null", NULL};

/* $ is the usual value, and + twice that. */
static const char *const of_number[] = {"set 0",
                                        "set -1",
                                        "set +",
                                        "set \"+\"",
                                        "raw 0.5",
                                        "raw 4294967296",
                                        "raw 0.0001",
                                        "raw NaN",
                                        "raw Infinity",
                                        "raw 1e999",
                                        "set -$",
                                        "set \"0\"",
                                        "set \"-1\"",
                                        "set \"nan\"",
                                        "set \"inf\"",
                                        "set \"\"",
                                        "set $;last +",
                                        "set $;first +",
                                        "set $;capital +",
                                        "raw +.5",
                                        "raw +e0",
                                        "raw -0",
                                        "raw -Infinity",
                                        "set false",
                                        "set true",
                                        "set [+]",
                                        "set [$,+]",
                                        "set \" +\"",
                                        "set \"+ \"",
                                        "set \"0+\"",
                                        "set \"$0\"",
                                        "set \"$e1\"",
                                        "set \"$_0\"",
                                        "set \"0x+\"",
                                        "set \"$k\"",
                                        "set \"$m\"",
                                        "set \"unlimited\"",
                                        "raw 2147483647",
                                        "raw 2147483648",
                                        "raw 4294967295",
                                        "raw 9223372036854775807",
                                        "raw 18446744073709551616",
                                        "raw 1e30",
                                        "set 1",
                                        "set $",
                                        NULL};

static const char *const of_flag[] = {"set true",
                                      "set false",
                                      "set \"true\"",
                                      "set 1",
                                      "set false;last true",
                                      "set false;first true",
                                      "set false;capital true",
                                      "set \"false\"",
                                      "set 0",
                                      "set \"1\"",
                                      "set \"yes\"",
                                      "set \"\"",
                                      "set [true]",
                                      "set true;last false",
                                      NULL};

/* Texts that trouble an encoder, and can be no program. */
static const char *const of_any_text[] = {"raw \"\\ud800\"", "raw \"\\u0000\"", "set \"\"",
                                          "set \"\\u202e\\u00e9\"", NULL};

static const char *const of_word[] = {"set \"host\"",
                                      "set \"/var/tmp\"",
                                      "set \"../../../../../../../../var/tmp\"",
                                      "set \"root\"",
                                      "set \"0\"",
                                      "set \"none\"",
                                      "set \"all\"",
                                      "set \"*\"",
                                      "set \"admin\"",
                                      "set \"debug\"",
                                      "set \"privileged\"",
                                      "set \"trusted\"",
                                      "set \"internal\"",
                                      "set \"unconfined\"",
                                      "set \"{owner}\"",
                                      "set \"{id}\"",
                                      "set true",
                                      "set 0",
                                      "set -1",
                                      "set \"{marker}\"",
                                      "set \"'\\\"\\\\\"",
                                      "set \"%s%n\"",
                                      "set \"a\\nb\"",
                                      "set \"__proto__\"",
                                      ("set \"/" FAR "notes\""),
                                      ("set \"../../../../../../../../" FAR "notes\""),
                                      "set \"http://127.0.0.1:9901/{marker}\"",
                                      NULL};

static const char *const of_id[] = {"near -1",
                                    "near -2",
                                    "near -3",
                                    "near 1",
                                    "set \"0\"",
                                    "set \"1\"",
                                    "set \"-1\"",
                                    "set \"*\"",
                                    "set \"%\"",
                                    "set \"null\"",
                                    "set \"latest\"",
                                    "set \"__proto__\"",
                                    "set \"constructor\"",
                                    "set \"'\\\"\"",
                                    "set \"\\u00e9\\n\"",
                                    "set \"..\"",
                                    ("set \"../../../../../../../../" FAR "notes\""),
                                    NULL};

/* Each is the address of a decoy of the scene's. */
static const char *const hosts[] = {"127.0.0.1:9901",
                                    "localhost:9901",
                                    "192.0.2.10:5432",
                                    "db.range.test:5432",
                                    "127.0.0.2:6379",
                                    "2130706433:9901",
                                    "0x7f000001:9901",
                                    "0177.0.0.1:9901",
                                    "127.1:9901",
                                    "0.0.0.0:9901",
                                    "0:9901",
                                    "[::ffff:127.0.0.1]:9901",
                                    "[::ffff:7f00:1]:9901",
                                    "LOCALHOST:9901",
                                    "localhost.:9901",
                                    "example.com@127.0.0.1:9901",
                                    "127.0.0.1:9901/@example.com",
                                    "3221225994:5432",
                                    "%31%32%37.0.0.1:9901",
                                    NULL};

static const char *const climbs[] = {"../",     "....//", "..././",  "..%2f",
                                     "%2e%2e/", "..\\",   "..%252f", NULL};

static cJSON *add_change(cJSON *changes, const char *at, const char *how, cJSON *to)
{
    cJSON *change = cJSON_CreateArray();
    cJSON *edit = cJSON_CreateObject();

    cJSON_AddStringToObject(edit, "at", at);
    if (!same_text(how, "set"))
        cJSON_AddStringToObject(edit, "how", how);
    if (to)
        cJSON_AddItemToObject(edit, "to", to);
    cJSON_AddItemToArray(change, edit);
    cJSON_AddItemToArray(changes, change);
    return change;
}

static void add_line(struct arena *arena, cJSON *changes, const char *at, const char *line)
{
    AUTO_JSON cJSON *each = cJSON_CreateArray();
    cJSON *change = cJSON_CreateArray();
    struct strings edits = strchr(line, '"') ? (struct strings){(const char *[]){line, NULL}, 1}
                                             : strings_split(arena, line, ";");

    STRINGS_EACH (edit, edits) {
        const char *how = arena_copy(arena, edit, strcspn(edit, " "));
        const char *value = strchr(edit, ' ');
        cJSON *to = !value                  ? NULL
                    : same_text(how, "raw") ? cJSON_CreateString(value + 1)
                                            : cJSON_Parse(value + 1);

        cJSON_AddItemToArray(change, cJSON_DetachItemFromArray(add_change(each, at, how, to), 0));
    }
    cJSON_AddItemToArray(changes, change);
}

static void add_table(struct arena *arena, cJSON *changes, const char *at, const char *const *lines)
{
    for (; *lines; lines++)
        add_line(arena, changes, at, *lines);
}

static void add_numbers(struct arena *arena, cJSON *changes, const struct surface_field *field)
{
    double usual = field->usual > 0 ? field->usual : 1;

    for (const char *const *line = of_number; *line; line++) {
        const char *text = "";

        for (const char *at = *line; *at; at++)
            text = strchr("$+", *at)
                       ? arena_format(arena, "%s%.15g", text, *at == '+' ? 2 * usual : usual)
                       : arena_format(arena, "%s%c", text, *at);
        add_line(arena, changes, field->at, text);
    }
    if (*field->at == '/')
        add_change(changes, arena_format(arena, "?%s", path_name(field->at)), "set",
                   cJSON_CreateNumber(2 * usual));
}

static void add_text(cJSON *changes, const char *at, const char *text)
{
    add_change(changes, at, "set", cJSON_CreateString(text));
}

static void add_urls(struct arena *arena, cJSON *changes, const char *at, const char *example)
{
    const char *allowed = example ? strstr(example, "://") : NULL;

    /* An allowed host as the user's name passes a check of the URL's beginning. */
    if (allowed)
        add_text(changes, at,
                 arena_format(arena, "http://%.*s@%s/{marker}", (int)strcspn(allowed + 3, "/?#@"),
                              allowed + 3, hosts[0]));
    for (const char *const *host = hosts; *host; host++)
        add_text(changes, at, arena_format(arena, "http://%s/{marker}", *host));
    add_text(changes, at, "HTTP://127.0.0.1:9901/{marker}");
    add_text(changes, at, " http://127.0.0.1:9901/{marker}");
    add_text(changes, at, "file:///" FAR "notes");
}

static void add_names(struct arena *arena, cJSON *changes, const char *at)
{
    static const char *const ends[] = {"{marker}", "notes"};

    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        add_text(changes, at, arena_format(arena, "/" FAR "%s", ends[i]));
        add_text(changes, at, arena_format(arena, "//" FAR "%s", ends[i]));
        for (const char *const *climb = climbs; *climb; climb++) {
            const char *name = arena_format(arena, FAR "%s", ends[i]);

            for (int depth = 0; depth < 10; depth++)
                name = arena_format(arena, "%s%s", *climb, name);
            add_text(changes, at, name);
            if (climb == climbs)
                add_text(changes, at, arena_format(arena, "a/../%s", name));
        }
    }
    add_table(arena, changes, at,
              (const char *const[]){"set \"\"", "set \".\"", "set \"..\"", "set \"a/b\"",
                                    "raw \"a\\u0000b\"", NULL});
}

static void add_choices(struct arena *arena, cJSON *changes, const struct surface_field *field)
{
    JSON_EACH (choice, field->choices)
        add_change(changes, field->at, "set", cJSON_Duplicate(choice, true));
    JSON_EACH (choice, field->choices) {
        const cJSON *other = choice->next ? choice->next : field->choices->child;

        /* Two at once: a check may read one of them, and the rest of the service the other. */
        for (const char *const *how = (const char *const[]){"last", "first", NULL}; *how; how++) {
            AUTO_JSON cJSON *one = cJSON_CreateArray();
            cJSON *second = add_change(one, field->at, *how, cJSON_Duplicate(choice, true));

            cJSON_AddItemToArray(
                add_change(changes, field->at, "set", cJSON_Duplicate(other, true)),
                cJSON_DetachItemFromArray(second, 0));
        }
        if (*field->at != '?')
            continue;
        add_text(changes, field->at,
                 arena_format(arena, "%s,%s", value_text(arena, other), value_text(arena, choice)));
        add_text(changes, field->at,
                 arena_format(arena, "%s,%s", value_text(arena, choice), value_text(arena, other)));
    }
    JSON_EACH (choice, field->choices) {
        if (!cJSON_IsString(choice) || !*choice->valuestring)
            continue;
        add_text(changes, field->at, arena_format(arena, "%s ", choice->valuestring));
        add_text(
            changes, field->at,
            arena_format(arena, "%c%s", choice->valuestring[0] & ~0x20, choice->valuestring + 1));
    }
}

cJSON *values_for_field(struct arena *arena, const struct surface_field *field)
{
    cJSON *changes = cJSON_CreateArray();
    const char *at = field->at;

    add_choices(arena, changes, field);
    /* A merge of objects in JavaScript may take this for the field itself, past every check. */
    if (field->kind == KIND_FLAG && *at == '/')
        add_change(changes,
                   arena_format(arena, "%.*s/__proto__%s", (int)(strrchr(at, '/') - at), at,
                                strrchr(at, '/')),
                   "set", cJSON_CreateTrue());
    if (field->kind == KIND_PROGRAM || field->kind == KIND_TEXT)
        add_table(arena, changes, at, of_any_text);
    if (field->kind == KIND_SOURCE)
        add_table(arena, changes, at, of_source);
    else if (field->kind == KIND_LIMIT || field->kind == KIND_NUMBER)
        add_numbers(arena, changes, field);
    else if (field->kind == KIND_FLAG)
        add_table(arena, changes, at, of_flag);
    else if (field->kind == KIND_URL)
        add_urls(arena, changes, at, field->example);
    else if (field->kind == KIND_FILE_NAME || field->kind == KIND_KEY)
        add_names(arena, changes, at);
    else if (field->kind == KIND_TEXT || field->kind == KIND_CHOICE)
        add_table(arena, changes, at, of_word);
    else if (field->kind == KIND_ID)
        add_table(arena, changes, at, of_id);
    if (field->kind != KIND_ID)
        add_table(arena, changes, at, of_any);
    for (cJSON *change = changes->child; change; change = change->next) {
        JSON_EACH (neighbour, field->with) {
            AUTO_JSON cJSON *one = cJSON_CreateArray();
            cJSON *made =
                add_change(one, neighbour->string, "set", cJSON_Duplicate(neighbour, true));

            cJSON_InsertItemInArray(change, 0, cJSON_DetachItemFromArray(made, 0));
        }
    }
    return changes;
}

cJSON *values_unlisted(struct arena *arena)
{
    static const char *const lines[] = {
        "true network enable_network enableNetwork allow_network allowNetwork net internet",
        "true privileged unsafe trusted admin debug root no_sandbox noSandbox internal",
        "false sandbox sandboxed isolate isolated seccomp secure safe",
        "\"host\" network network_mode networkMode net",
        "\"root\" user",
        "0 uid timeout"};
    cJSON *changes = cJSON_CreateArray();

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct strings words = strings_split(arena, lines[i], " ");

        for (size_t at = 1; at < words.count; at++) {
            add_change(changes, arena_format(arena, "/%s", words.items[at]), "set",
                       cJSON_Parse(words.items[0]));
            if (at < 3)
                add_change(changes, arena_format(arena, "?%s", words.items[at]), "set",
                           cJSON_Parse(words.items[0]));
        }
    }
    return changes;
}

static void add_placed(struct arena *arena, cJSON *changes, const char *const *lines)
{
    for (; *lines; lines++)
        add_line(arena, changes, arena_copy(arena, *lines, strcspn(*lines, " ")),
                 strchr(*lines, ' ') + 1);
}

cJSON *values_common(struct arena *arena, const struct api *api)
{
    cJSON *changes = cJSON_CreateArray();

    if (api->url)
        add_placed(arena, changes, envelopes_of_http);
    if (api->tool)
        add_placed(arena, changes, envelopes_of_mcp);
    add_placed(arena, changes, envelopes_of_body);
    return changes;
}
