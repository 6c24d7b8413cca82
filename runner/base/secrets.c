#include "runner/base/secrets.h"

enum {
    SHORTEST_ALONE = 4,
    SHORTEST_CUT = 6, /* the start of a secret, where a text was cut off */
    SHORTEST_TOKEN = 8,
    SHORTEST_PART = 16, /* the start of a secret, anywhere */
};

struct secret {
    const char *text;
    size_t size;
    size_t lead; /* this many of its first bytes stay */
};

static bool has_part(const char *name, const char *const *parts, bool only_last)
{
    while (*(name += strspn(name, "-_."))) {
        size_t length = strcspn(name, "-_.");

        for (const char *const *part = parts; *part; part++)
            if (strlen(*part) == length && strncasecmp(name, *part, length) == 0 &&
                !(only_last && name[length]))
                return true;
        name += length;
    }
    return false;
}

bool secrets_suspect(const char *name)
{
    static const char *const anywhere[] = {"password",   "passwd",       "passphrase", "secret",
                                           "token",      "credential",   "apikey",     "accesskey",
                                           "privatekey", "authorization"};
    static const char *const parts[] = {"key", "pass", "pwd",    "auth",      "pat", "cookie",
                                        "dsn", "jwt",  "bearer", "signature", "sig", NULL};
    static const char *const places[] = {"file", "path", "dir", "stdin", "fd", "sock", NULL};

    if (has_part(name, places, true) || starts_with(name, "--no-") || same_text(name, "PWD"))
        return false;
    for (size_t i = 0; i < COUNT_OF(anywhere); i++)
        if (strcasestr(name, anywhere[i]))
            return true;
    return has_part(name, parts, false);
}

static void add_form(struct arena *arena, struct secrets *secrets, const char *lead,
                     const char *value)
{
    const char *text = arena_format(arena, "%s%s", lead, value);

    secrets->items = arena_grow(arena, secrets->items, secrets->count, sizeof *secrets->items);
    secrets->items[secrets->count++] = (struct secret){text, strlen(text), strlen(lead)};
    secrets->starts_one[(uint8_t)*text] = true;
}

void secrets_add(struct arena *arena, struct secrets *secrets, const char *lead, const char *value)
{
    const char *quoted = strings_quote(arena, (struct strings){(const char *[]){value, NULL}, 1});

    if (!*value)
        return;
    if (strlen(value) >= SHORTEST_ALONE)
        lead = "";
    add_form(arena, secrets, lead, value);
    if (strchr(value, '\''))
        add_form(arena, secrets, lead, arena_copy(arena, quoted + 1, strlen(quoted) - 2));
    if (*lead && *quoted == '\'')
        add_form(arena, secrets, lead, quoted);

    /* A program may print a key of many lines one line at a time. */
    struct strings lines = strings_split(arena, value, "\r\n");
    STRINGS_EACH (line, lines)
        if (!same_text(line, value) && strlen(line) >= SHORTEST_CUT)
            add_form(arena, secrets, "", line);
}

static bool is_odd(const char *text)
{
    return strlen(text) >= SHORTEST_PART ||
           (strlen(text) >= SHORTEST_TOKEN && strpbrk(text, "0123456789") &&
            text[strspn(text, "0123456789.:-")]);
}

void secrets_add_tokens(struct arena *arena, struct secrets *secrets, const char *value)
{
    struct strings parts = strings_split(arena, value, " \t\r\n/:@?&=,;\"'");

    if (value[0] == '/')
        return;
    if (is_odd(value))
        secrets_add(arena, secrets, "", value);
    STRINGS_EACH (part, parts)
        if (is_odd(part) && !same_text(part, value))
            secrets_add(arena, secrets, "", part);
}

/* A placeholder or a variable only stands for a secret. */
static void add_literal(struct arena *arena, struct secrets *secrets, const char *lead,
                        const char *value)
{
    size_t name = strspn(value + (*value != '\0'), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_{}");
    bool variable = *value == '$' && value[1 + name] == '\0';
    bool placeholder = same_text(value, "{job}") || same_text(value, "{tenant}") ||
                       same_text(value, "{cmd}") || same_text(value, "{probes}") ||
                       strstr(value, "{token");

    if (!variable && !placeholder)
        secrets_add(arena, secrets, lead, value);
}

/* scheme://user:password@host, or scheme://token@host */
static void find_in_url(struct arena *arena, struct secrets *secrets, const char *word)
{
    for (const char *start = word; (start = strstr(start, "://"));) {
        start += strlen("://");

        const char *at = memrchr(start, '@', strcspn(start, " \t\n"));
        if (!at)
            continue;

        const char *colon = memchr(start, ':', (size_t)(at - start));
        const char *from = colon ? colon + 1 : start;
        if (colon || (at - start >= SHORTEST_PART && !memchr(start, '/', (size_t)(at - start))))
            add_literal(arena, secrets, arena_copy(arena, start, (size_t)(from - start)),
                        arena_copy(arena, from, (size_t)(at - from)));
    }
}

/* NAME=value, also as --env=NAME=value, a=b,NAME=value or ?a=b&NAME=value */
static void find_assignments(struct arena *arena, struct secrets *secrets, const char *word)
{
    for (const char *name = word, *end; *(end = name + strcspn(name, "=,?& ")); name = end + 1) {
        const char *lead = *end == '=' ? arena_copy(arena, name, (size_t)(end - name)) : "";
        bool in_query = name > word && strchr("?&", name[-1]);

        if (!secrets_suspect(lead) || (name > word && name[-1] == ' '))
            continue;
        add_literal(arena, secrets, arena_format(arena, "%s=", lead),
                    arena_copy(arena, end + 1, strcspn(end + 1, in_query ? "& " : "")));
    }
}

/* Whether the word after these two is a credential. */
static bool introduces(const char *earlier, const char *word, const char *next)
{
    static const char *const schemes[] = {"bearer", "basic", "token", NULL};

    if (same_text(earlier, "--setenv"))
        return !strchr(word, '=') && secrets_suspect(word);
    if (has_part(word, schemes, true) && strcasecmp(earlier, "Authorization:") == 0)
        return true;
    if (starts_with(next, "--") || strpbrk(word, "= /") ||
        (strcasecmp(word, "Authorization:") == 0 && has_part(next, schemes, true)))
        return false;
    return *word && (word[0] == '-' || word[strlen(word) - 1] == ':') && secrets_suspect(word);
}

/* Splits as a shell would, near enough to tell the values apart. */
static struct strings split_script(struct arena *arena, const char *script)
{
    struct strings words = {0};
    char *word = arena_take(arena, 2 * strlen(script) + 2);
    char *end = word;
    char quote = 0;

    for (const char *at = script;; at++) {
        if (!*at || (!quote && strchr(" \t\n;|&()", *at))) {
            if (end > word)
                strings_add(arena, &words, word);
            word = ++end;
        } else if (quote ? *at == quote : strchr("'\"", *at) != NULL) {
            quote = (char)(quote ? 0 : *at);
        } else {
            *end++ = *at;
        }
        if (!*at)
            return words;
    }
}

static void find_in_words(struct arena *arena, struct secrets *secrets, struct strings words,
                          int depth)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *earlier = i ? words.items[i - 1] : "";
        bool script = earlier[0] == '-' && earlier[strlen(earlier) - 1] == 'c' && strchr(word, ' ');

        find_in_url(arena, secrets, word);
        if (!script)
            find_assignments(arena, secrets, word);
        if (i + 1 < words.count && introduces(earlier, word, words.items[i + 1]))
            add_literal(arena, secrets, arena_format(arena, "%s ", word), words.items[i + 1]);
        if ((same_text(earlier, "-u") || same_text(earlier, "--user")) && strchr(word, ':') &&
            strlen(strchr(word, ':')) > SHORTEST_CUT + 2 &&
            word[strspn(word, "0123456789:")]) /* or it is docker's UID:GID */
            add_literal(arena, secrets, ":", strchr(word, ':') + 1);
        if (depth < 3 && strpbrk(word, " \t\n"))
            find_in_words(arena, secrets, split_script(arena, word), depth + 1);
    }
}

void secrets_find(struct arena *arena, struct secrets *secrets, struct strings words)
{
    find_in_words(arena, secrets, words, 0);
}

static bool is_cut(const char *rest)
{
    return !*rest || starts_with(rest, "...");
}

/* The longest secret that starts here: how many bytes it takes, and how many of them stay. */
static size_t match(const struct secrets *secrets, const char *at, size_t *lead)
{
    size_t longest = 0;

    if (!secrets->starts_one[(uint8_t)*at])
        return 0;
    for (const struct secret *secret = secrets->items; secret < secrets->items + secrets->count;
         secret++) {
        size_t same = 0;

        while (same < secret->size && at[same] == secret->text[same])
            same++;
        if (same > longest && (same == secret->size ||
                               (!secret->lead && (same >= SHORTEST_PART ||
                                                  (same >= SHORTEST_CUT && is_cut(at + same)))))) {
            longest = same;
            *lead = secret->lead;
        }
    }
    return longest;
}

const char *secrets_mask(struct arena *arena, const struct secrets *secrets, const char *text)
{
    AUTO_BUFFER struct buffer masked = BUFFER_WITH_LIMIT(3 * strlen(text) + 1);
    const char *plain = text;

    for (const char *at = text; secrets->count && *at;) {
        size_t lead = 0;
        size_t size = match(secrets, at, &lead);

        /* One that starts inside this one may go on after it. */
        for (size_t inner = 1, ignored; inner < size; inner++)
            size = (size_t)larger((int64_t)size,
                                  (int64_t)(inner + match(secrets, at + inner, &ignored)));
        if (size) {
            buffer_append(&masked, plain, (size_t)(at - plain) + lead);
            buffer_append_text(&masked, SECRET_MASK);
            plain = at + size;
        }
        at += size ? size : 1;
    }
    if (plain == text)
        return text;
    if (buffer_append_text(&masked, plain) < 0)
        arena_out_of_memory();
    return arena_copy(arena, masked.data, masked.size);
}

struct strings secrets_mask_words(struct arena *arena, const struct secrets *secrets,
                                  struct strings words)
{
    struct strings masked = {0};

    for (size_t i = 0; i < words.count; i++) {
        const char *pair =
            arena_format(arena, "%s %s", i ? words.items[i - 1] : "", words.items[i]);
        bool follows_lead = false;

        for (size_t k = 0; k < secrets->count; k++)
            follows_lead = follows_lead || same_text(pair, secrets->items[k].text);
        strings_add(arena, &masked,
                    follows_lead ? SECRET_MASK : secrets_mask(arena, secrets, words.items[i]));
    }
    return masked;
}

void secrets_mask_json(const struct secrets *secrets, cJSON *value, const char *const *spared)
{
    if (secrets->count == 0)
        return;
    for (const char *const *key = spared; value->string && *key; key++)
        if (same_text(*key, value->string))
            return;
    if (cJSON_IsString(value)) {
        AUTO_ARENA struct arena arena = {0};
        const char *masked = secrets_mask(&arena, secrets, value->valuestring);

        if (masked != value->valuestring)
            cJSON_SetValuestring(value, masked);
    }
    for (cJSON *child = value->child; child; child = child->next)
        secrets_mask_json(secrets, child, spared);
}
