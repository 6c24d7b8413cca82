#include "runner/base/pointer.h"

enum {
    MOST_INNER_VALUES = 4096,
    LONGEST_TEXT = 16 << 20,
};

bool pointer_is_valid(const char *pointer)
{
    return !*pointer || *pointer == '/';
}

const char *value_text(struct arena *arena, const cJSON *value)
{
    if (!value || cJSON_IsString(value))
        return value ? value->valuestring : "";

    AUTO_FREE char *text = cJSON_PrintUnformatted(value);
    return arena_format(arena, "%s", text ? text : "");
}

/* Moves *pointer past its first step, and returns that. */
static char *take_step(struct arena *arena, const char **pointer)
{
    const char *from = *pointer + 1;
    char *step = arena_copy(arena, from, strcspn(from, "/"));
    char *to = step;

    for (; *from && *from != '/'; from++) {
        *to = *from;
        if (from[0] == '~' && (from[1] == '0' || from[1] == '1'))
            *to = *++from == '0' ? '~' : '/';
        to++;
    }
    *to = '\0';
    *pointer = from;
    return step;
}

static bool is_index(const char *step)
{
    return *step && strlen(step) < 7 && !step[strspn(step, "0123456789")];
}

static cJSON *child_at(const cJSON *parent, const char *step)
{
    if (cJSON_IsArray(parent))
        return is_index(step) ? cJSON_GetArrayItem(parent, (int)strtol(step, NULL, 10)) : NULL;
    return cJSON_IsObject(parent) ? cJSON_GetObjectItemCaseSensitive(parent, step) : NULL;
}

static bool is_selected(struct arena *arena, const cJSON *item, const char *step)
{
    const char *equals = strchr(step, '=');
    const cJSON *member =
        equals ? json_get(item, arena_copy(arena, step, (size_t)(equals - step))) : NULL;

    return same_text(step, "*") || (member && same_text(value_text(arena, member), equals + 1));
}

static void find(struct arena *arena, const cJSON *value, const char *pointer, struct values *found)
{
    struct json_fault fault;
    cJSON *inner = NULL;

    if (!*pointer) {
        found->items = arena_grow(arena, found->items, found->count, sizeof(cJSON *));
        found->items[found->count++] = value;
        return;
    }
    if (cJSON_IsString(value) && json_parse(value->valuestring, strlen(value->valuestring),
                                            MOST_INNER_VALUES, &inner, &fault) == 0)
        value = arena_own(arena, inner);

    const char *step = take_step(arena, &pointer);
    if (child_at(value, step))
        find(arena, child_at(value, step), pointer, found);
    else if (cJSON_IsObject(value) && is_selected(arena, value, step)) /* a stream of one line */
        find(arena, value, pointer, found);
    JSON_EACH (item, cJSON_IsArray(value) ? value : NULL)
        if (is_selected(arena, item, step))
            find(arena, item, pointer, found);
}

struct values pointer_find(struct arena *arena, const cJSON *root, const char *pointer)
{
    struct values found = {0};

    if (root && pointer && pointer_is_valid(pointer))
        find(arena, root, pointer, &found);
    return found;
}

const cJSON *pointer_first(struct arena *arena, const cJSON *root, const char *pointer)
{
    struct values found = pointer_find(arena, root, pointer);

    return found.count ? found.items[0] : NULL;
}

const char *pointer_text(struct arena *arena, const cJSON *root, const char *pointer)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LONGEST_TEXT);
    struct values found = pointer_find(arena, root, pointer);

    for (size_t i = 0; i < found.count; i++) {
        const cJSON *value = found.items[i];

        if (!cJSON_IsArray(value) && !cJSON_IsNull(value))
            buffer_append_text(&text, value_text(arena, value));
        /* Such a list holds lines, with or without their ends. */
        JSON_EACH (line, cJSON_IsArray(value) ? value : NULL)
            buffer_format(&text, "%s%s", value_text(arena, line),
                          strchr(value_text(arena, line), '\n') ? "" : "\n");
    }
    return found.count ? arena_copy(arena, buffer_text(&text), text.size) : NULL;
}

static bool is_among(struct arena *arena, const cJSON *value, const cJSON *wanted)
{
    JSON_EACH (choice, cJSON_IsArray(wanted) ? wanted : NULL)
        if (is_among(arena, value, choice))
            return true;
    return same_text(value_text(arena, value), value_text(arena, wanted));
}

bool pointer_holds(struct arena *arena, const cJSON *root, const cJSON *conditions)
{
    JSON_EACH (condition, conditions) {
        struct values found = pointer_find(arena, root, condition->string);
        size_t at = 0;

        while (at < found.count && !is_among(arena, found.items[at], condition))
            at++;
        if (at == found.count)
            return false;
    }
    return json_first(conditions) != NULL;
}

static void put(cJSON *parent, const char *step, cJSON *value)
{
    cJSON *old = child_at(parent, step);

    if (old && !value)
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, old));
    else if (old && cJSON_IsArray(parent))
        cJSON_ReplaceItemViaPointer(parent, old, value);
    else if (old)
        cJSON_ReplaceItemInObjectCaseSensitive(parent, step, value);
    else if (value && cJSON_IsArray(parent))
        cJSON_AddItemToArray(parent, value);
    else if (value)
        cJSON_AddItemToObject(parent, step, value);
}

void pointer_set(struct arena *arena, cJSON *root, const char *pointer, cJSON *value)
{
    if (*pointer != '/' || !(cJSON_IsObject(root) || cJSON_IsArray(root))) {
        cJSON_Delete(value);
        return;
    }

    const char *step = take_step(arena, &pointer);
    cJSON *child = child_at(root, step);
    if (!*pointer) {
        put(root, step, value);
        return;
    }
    if (value && !cJSON_IsObject(child) && !cJSON_IsArray(child)) {
        child = is_index(take_step(arena, (const char *[]){pointer})) ? cJSON_CreateArray()
                                                                      : cJSON_CreateObject();
        put(root, step, child);
    }
    pointer_set(arena, child, pointer, value);
}

const char *pointer_join(struct arena *arena, const char *pointer, const char *key)
{
    char *joined = arena_take(arena, strlen(pointer) + 2 * strlen(key) + 2);
    char *end = stpcpy(stpcpy(joined, pointer), "/");

    for (; *key; key++)
        end = stpcpy(end, *key == '~' ? "~0" : *key == '/' ? "~1" : (char[]){*key, '\0'});
    return joined;
}

const char *pointer_into(struct arena *arena, const char *pointer, const cJSON *parent,
                         const cJSON *child)
{
    size_t index = 0;

    if (cJSON_IsObject(parent))
        return pointer_join(arena, pointer, child->string);
    for (const cJSON *item = parent->child; item != child; item = item->next)
        index++;
    return arena_format(arena, "%s/%zu", pointer, index);
}

const char *pointer_to_text(struct arena *arena, const cJSON *root, const char *part)
{
    if (cJSON_IsString(root))
        return strstr(root->valuestring, part) ? "" : NULL;
    JSON_EACH (child, root) {
        const char *rest = pointer_to_text(arena, child, part);

        if (rest)
            return arena_format(arena, "%s%s", pointer_into(arena, "", root, child), rest);
    }
    return NULL;
}
