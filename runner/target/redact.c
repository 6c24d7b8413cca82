#include "runner/target/redact.h"

#include "lib/secret_text.h"
#include "runner/base/decode.h"
#include "runner/base/secrets.h"
#include "runner/plan/harmless.h"
#include "runner/range/disguise.h"

#include <ctype.h>

enum {
    SHORTEST_ALONE = 4,   /* a shorter value would be found all over */
    SHORTEST_ENCODED = 6, /* and this, in what decodes by chance */
};

struct hidden {
    const struct range *range;
    bool found;
};

static const char *value_of(const char *variable)
{
    return variable + strcspn(variable, "=") + 1;
}

/* Where its value starts in a text such as NAME=x, "NAME": "x" or --setenv NAME x; or NULL. */
static const char *find_assignment(const char *text, size_t size, const char *variable)
{
    size_t length = strcspn(variable, "=");
    const char *value = value_of(variable);
    const char *end = text + size;

    for (const char *at = text;
         *value && length && (at = memmem(at, (size_t)(end - at), variable, length)); at++) {
        const char *rest = at + length;

        while (rest < end && rest < at + length + 6 && *rest && strchr("\"'=:,$\\ \t", *rest))
            rest++;
        if (rest > at + length && (at == text || !isalnum((unsigned char)at[-1])) && rest < end &&
            (*rest == *value || (at[length] == '=' && length > 1)))
            return at + length + 1;
    }
    return NULL;
}

static void seek_values(void *context, const char *bytes, size_t size, const char *form)
{
    struct hidden *hidden = context;

    STRINGS_EACH (secret, hidden->range->layout->survey.secrets)
        if (*form && memmem(bytes, size, secret, strlen(secret)))
            hidden->found = true;
    STRINGS_EACH (variable, hidden->range->environment) {
        size_t length = strlen(value_of(variable));

        if (*form &&
            ((strcspn(variable, "=") >= SHORTEST_ALONE && find_assignment(bytes, size, variable)) ||
             (length >= SHORTEST_ENCODED &&
              memmem(bytes, size, value_of(variable), length > 16 ? 16 : length))))
            hidden->found = true;
    }
}

/* A path or a locale is masked only after its name: an error that names a file must stay of use. */
static struct secrets list_values(struct arena *arena, const struct range *range, const char *text)
{
    struct strings lines = strings_split(arena, text, "\r\n");
    struct secrets secrets = {0};
    size_t size = 0;

    STRINGS_EACH (variable, range->environment) {
        const char *name = arena_copy(arena, variable, strcspn(variable, "="));
        const char *value = value_of(variable);

        if (strlen(value) >= SHORTEST_ALONE && !disguise_is_plain(value) &&
            (!harmless_covers("variables", name) || strcasestr(name, "proxy")))
            secrets_add(arena, &secrets, "", value);
    }
    STRINGS_EACH (variable, range->environment)
        if (!harmless_covers("variables", arena_copy(arena, variable, strcspn(variable, "="))))
            secrets_add_tokens(arena, &secrets, value_of(variable));
    STRINGS_EACH (secret, range->layout->survey.secrets)
        secrets_add(arena, &secrets, "", secret);
    secrets_find(arena, &secrets, lines);
    for (const char *at = text; (at = secret_text_find(at, &size)); at += size)
        if (size >= SHORTEST_ALONE)
            secrets_add(arena, &secrets, "", arena_copy(arena, at, size));
    return secrets;
}

/* The same for any NAME=value, since a launcher also has variables from its settings. */
static const char *find_any_assignment(const char *line)
{
    for (const char *at = line; *at; at++) {
        size_t length = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

        if (length > 1 && at[length] == '=' && isupper((unsigned char)*at) &&
            (at == line || strchr(" \t\"'", at[-1])))
            return at + length + 1;
    }
    return line + strlen(line);
}

/* A value may be quoted in any way, so all that follows its name on a line goes. */
static const char *cut_assignments(struct arena *arena, const struct range *range, const char *line)
{
    size_t size = (size_t)(find_any_assignment(line) - line);

    STRINGS_EACH (variable, range->environment) {
        const char *value = find_assignment(line, size, variable);

        size = value ? (size_t)(value - line) : size;
    }
    return line[size] ? arena_format(arena, "%.*s" SECRET_MASK, (int)size, line) : line;
}

const char *redact_words(const struct range *range, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    struct hidden hidden = {range, false};

    if (!*text)
        return "";
    decode_each(text, strlen(text), seek_values, &hidden);
    if (hidden.found)
        return "(withheld: it holds the launcher's variables or secrets, encoded)";

    struct secrets secrets = list_values(&arena, range, text);
    struct strings lines = strings_split(&arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++)
        lines.items[i] = cut_assignments(&arena, range, lines.items[i]);
    return arena_format(range->arena, "%s",
                        secrets_mask(&arena, &secrets, strings_join(&arena, lines, "\n")));
}
