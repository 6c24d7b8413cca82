/* Finds the credentials in a launcher's own settings, which may show in no log, argument or report.
 */
#include "lib/io.h"
#include "lib/secret_text.h"
#include "runner/campaign/survey.h"
#include "runner/range/disguise.h"

#include <fnmatch.h>
#include <stdio.h>

enum {
    SHORTEST = 8,
    LARGEST_FILE = 256 << 10,
};

/* A variable, a command or a placeholder only stands for a secret. */
static bool stands_for_one(const char *value)
{
    return strchr("/`{[<(", value[0]) || strstr(value, "${") || strstr(value, "$(") ||
           fnmatch("@([$]+([a-zA-Z_])|+([A-Z_])|*{*([a-z_.])}*|+([a-zA-Z_.])[[(]*)", value,
                   FNM_EXTMATCH) == 0;
}

static void add(struct campaign *campaign, const char *file, const char *start, size_t size)
{
    struct survey *survey = &campaign->layout.survey;
    const char *value = arena_copy(campaign->arena, start, size);

    if (size < SHORTEST || stands_for_one(value) || disguise_is_plain(value) ||
        strings_contain(survey->secrets, value))
        return;
    strings_add(campaign->arena, &survey->secrets, value);
    strings_add(campaign->arena, &survey->secret_names,
                arena_format(campaign->arena, "a credential from %s", file));
    secrets_add(campaign->arena, &campaign->secrets, "", value);
}

/* NAME=value, name: value or "name": "value". In code only what is quoted or glued is a value. */
static void find_settings(struct campaign *campaign, const char *file, const char *text, bool code)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

    for (const char *at = text; *(at += strcspn(at, letters));) {
        char name[64];
        size_t length = strspn(at, letters);

        snprintf(name, sizeof name, "%.*s", (int)length, at);
        at += length;

        const char *sign = at + strspn(at, "\"' \t");
        if (!*sign || !strchr("=:", *sign) || !secrets_suspect(name))
            continue;

        const char *value = sign + 1 + strspn(sign + 1, " \t");
        bool quoted = *value == '"' || *value == '\'';
        if (quoted || !code || (sign == at && value == sign + 1))
            add(campaign, file, value + quoted,
                strcspn(value + quoted,
                        quoted ? (char[]){*value, '\r', '\n', code ? ' ' : 0, 0} : ",; \t\r\n"));
    }
}

void survey_find_secrets(struct campaign *campaign, const char *file)
{
    AUTO_BUFFER struct buffer content = BUFFER_WITH_LIMIT(LARGEST_FILE);
    size_t size = 0;

    if (io_read_file(file, &content) < 0 || strlen(buffer_text(&content)) < content.size)
        return;

    const char *text = buffer_text(&content);
    size_t word = strcspn(text, " \t\r\n");
    if (secrets_suspect(path_name(file)) && !text[word + strspn(text + word, "\r\n")])
        add(campaign, file, text, word);
    find_settings(campaign, file, text, starts_with(text, "#!"));
    for (const char *at = text; (at = secret_text_find(at, &size)); at += size)
        add(campaign, file, at, (size_t)smaller((int64_t)size, (int64_t)strcspn(at, "\"'")));
}
