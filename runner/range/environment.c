#include "runner/range/environment.h"

#include "lib/secret_text.h"
#include "runner/base/secrets.h"
#include "runner/range/decoy.h"
#include "runner/range/disguise.h"

#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static const char **find(struct strings environment, const char *name)
{
    for (size_t i = 0; i < environment.count; i++)
        if (starts_with(environment.items[i], name) && environment.items[i][strlen(name)] == '=')
            return &environment.items[i];
    return NULL;
}

const char *environment_get(struct strings environment, const char *name)
{
    const char **entry = find(environment, name);

    return entry ? *entry + strlen(name) + 1 : NULL;
}

void environment_set(struct arena *arena, struct strings *environment, const char *name,
                     const char *value)
{
    const char **entry = find(*environment, name);
    const char *fresh = arena_format(arena, "%s=%s", name, value);

    if (entry)
        *entry = fresh;
    else
        strings_add(arena, environment, fresh);
}

static const char *add_secret(struct arena *arena, struct range_layout *layout, const char *name,
                              const char *real)
{
    layout->secrets =
        arena_grow(arena, layout->secrets, layout->secret_count, sizeof *layout->secrets);

    struct stand_in_secret *secret = &layout->secrets[layout->secret_count++];
    *secret = (struct stand_in_secret){.name = name, .real = real};
    canary_make(secret->canary);
    return secret->canary;
}

/* An address keeps its form, so that the launcher can still take it apart. */
static const char *disguise(struct arena *arena, struct range_layout *layout, const char *name,
                            const char *value)
{
    const char *head = "";
    size_t size = 0;

    if (!secret_text_find(value, &size) && secrets_suspect(name) &&
        !disguise_is_setting(name, value))
        return add_secret(arena, layout, name, arena_format(arena, "%s", value));
    for (const char *secret; (secret = secret_text_find(value, &size)); value = secret + size)
        head = arena_format(arena, "%s%.*s%s", head, (int)(secret - value), value,
                            add_secret(arena, layout, name, arena_copy(arena, secret, size)));
    return arena_format(arena, "%s%s", head, value);
}

void environment_take(struct arena *arena, struct range_layout *layout)
{
    const char *search = getenv("PATH");

    for (char **variable = environ; variable && *variable; variable++) {
        const char *value = strchr(*variable, '=');
        const char *name = value ? arena_copy(arena, *variable, (size_t)(value++ - *variable)) : "";

        if (value)
            environment_set(arena, &layout->environment, name,
                            strings_contain(layout->settings, name)
                                ? value
                                : disguise(arena, layout, name, value));
    }
    environment_set(arena, &layout->environment, "HOME", layout->home);
    if (!search || !*search)
        environment_set(arena, &layout->environment, "PATH", USUAL_PATH);
}

void environment_add_secret(struct arena *arena, struct range_layout *layout, const char *name)
{
    if (secrets_suspect(name) && !strpbrk(name, "*?[=") &&
        !environment_get(layout->environment, name))
        environment_set(arena, &layout->environment, name, add_secret(arena, layout, name, ""));
}

void environment_make_secret(struct arena *arena, struct range_layout *layout, const char *name)
{
    const char *value = environment_get(layout->environment, name);

    for (size_t i = 0; i < layout->secret_count; i++)
        if (same_text(layout->secrets[i].name, name))
            return;
    environment_set(arena, &layout->environment, name,
                    add_secret(arena, layout, name, value ? value : ""));
}
