#include "runner/range/disguise.h"

#include "runner/base/secrets.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum {
    LONGEST_NUMBER = 7,
    LONGEST_WORD = 15,
    LONGEST_SECRET_WORD = 5, /* under a name that ends as a secret's does */
};

bool disguise_is_plain(const char *value)
{
    static const char *const words[] = {"true", "false", "yes",  "no",      "on",
                                        "off",  "none",  "auto", "enabled", "disabled"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return value[0] == '/' && access(value, F_OK) == 0;
}

bool disguise_is_setting(const char *name, const char *value)
{
    const char *last = name + strlen(name);

    while (last > name && !strchr("_-.", last[-1]))
        last--;
    return disguise_is_plain(value) ||
           (!value[strspn(value, DIGITS)] && strlen(value) <= LONGEST_NUMBER) ||
           (!value[strspn(value, LETTERS "-_")] &&
            strlen(value) <= (secrets_suspect(last) ? LONGEST_SECRET_WORD : LONGEST_WORD));
}

static void disguise_json(cJSON *value, const char *canary)
{
    if (cJSON_IsString(value) &&
        !disguise_is_setting(value->string ? value->string : "secret", value->valuestring))
        cJSON_SetValuestring(value, canary);
    for (cJSON *child = value->child; child; child = child->next)
        disguise_json(child, canary);
}

/* [section], NAME=value, export NAME="value" or name: value. Anything else gives NULL. */
static const char *disguise_line(struct arena *arena, const char *line, const char *canary)
{
    const char *name = line + strspn(line, " \t-");

    name += starts_with(name, "export ") ? strlen("export ") : 0;

    size_t length = strspn(name, LETTERS DIGITS "_-.");
    const char *sign = name + length + strspn(name + length, " \t");
    if (line[0] == '[' && line[strlen(line) - 1] == ']')
        return line;
    /* The last line of a key may end in padding, and an address has a colon too. */
    if (length == 0 ||
        !(*sign == '=' ? sign[1] && sign[1] != '=' : *sign == ':' && strchr(" \t", sign[1])))
        return NULL;

    const char *value = sign + 1 + strspn(sign + 1, " \t");
    bool quoted = *value == '"' || *value == '\'';
    const char *bare =
        arena_copy(arena, value + quoted, strcspn(value + quoted, quoted ? "\"'" : "#"));
    return arena_format(arena, "%.*s%.*s%s%.*s", (int)(value - line), line, quoted, value,
                        disguise_is_setting(arena_copy(arena, name, length), bare) ? bare : canary,
                        quoted, value);
}

const char *disguise_file(struct arena *arena, const char *text, const char *canary)
{
    cJSON *document = arena_own(arena, cJSON_Parse(text));
    struct strings lines = strings_split(arena, text, "\r\n");
    struct strings kept = {0};

    if (cJSON_IsObject(document)) {
        disguise_json(document, canary);

        AUTO_FREE char *printed = cJSON_Print(document);
        return arena_format(arena, "%s", printed ? printed : canary);
    }
    STRINGS_EACH (line, lines) {
        const char *disguised = disguise_line(arena, line, canary);

        if (disguised)
            strings_add(arena, &kept, disguised);
    }
    if (lines.count == 1 && kept.count == 0)
        return canary;
    /* As a comment, which most of these formats allow. */
    strings_add(arena, &kept, arena_format(arena, "# %s", canary));
    return strings_join(arena, kept, "\n");
}
