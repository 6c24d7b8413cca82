#include "runner/base/yaml.h"

#include "lib/text.h"

#include <yaml.h>

enum {
    MOST_VALUES = 1000000, /* an alias counts each time that it is used */
    DEEPEST = 64,
    KEYS_FOR_A_VALUE = 64, /* a search through so many counts as one value too */
};

static cJSON *convert_scalar(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;

    if (node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return cJSON_CreateString(text);
    if (text_is_like(text, "@(true|false)"))
        return cJSON_CreateBool(text_is_like(text, "true"));
    if (text_is_like(text, "?(null|~)"))
        return cJSON_CreateNull();

    cJSON *plain = cJSON_ParseWithOpts(text, NULL, true);
    return plain ? plain : cJSON_CreateString(text);
}

/* Moves in each key that the mapping lacks, from the mapping or the list of them under "<<". */
static void merge(cJSON *into, cJSON *from, int64_t *left)
{
    for (cJSON *member = from ? from->child : NULL, *next; member && *left >= 0; member = next) {
        next = member->next;
        *left -= 1 + cJSON_GetArraySize(into) / KEYS_FOR_A_VALUE;
        if (!member->string)
            merge(into, member, left);
        else if (!json_get(into, member->string))
            cJSON_AddItemToArray(into, cJSON_DetachItemViaPointer(from, member));
    }
}

static cJSON *convert(yaml_document_t *document, int index, int depth, int64_t *left)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);

    *left = depth > DEEPEST ? -1 : *left - 1;
    if (!node || *left < 0)
        return cJSON_CreateNull();
    if (node->type == YAML_SCALAR_NODE)
        return convert_scalar(node);

    cJSON *value = node->type == YAML_SEQUENCE_NODE ? cJSON_CreateArray() : cJSON_CreateObject();
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            cJSON_AddItemToArray(value, convert(document, *item, depth + 1, left));
        return value;
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);

        if (key && key->type == YAML_SCALAR_NODE)
            cJSON_AddItemToObject(value, (const char *)key->data.scalar.value,
                                  convert(document, pair->value, depth + 1, left));
    }

    AUTO_JSON cJSON *merged = cJSON_DetachItemFromObjectCaseSensitive(value, "<<");
    merge(value, merged, left);
    return value;
}

const cJSON *yaml_read(struct arena *arena, const char *name, const struct buffer *saved,
                       struct problem *problem)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * saved->size + 1);
    int64_t left = MOST_VALUES;
    yaml_document_t document;
    yaml_parser_t parser;

    text_append_saved(&text, buffer_text(saved), saved->size);

    /* libyaml refuses the surrogate pairs that JSON may have. */
    cJSON *value = cJSON_ParseWithOpts(buffer_text(&text), NULL, true);
    if (value)
        return arena_own(arena, value);
    if (!yaml_parser_initialize(&parser))
        arena_out_of_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)buffer_text(&text), text.size);
    if (yaml_parser_load(&parser, &document)) {
        value = arena_own(arena, convert(&document, 1, 0, &left));
        yaml_document_delete(&document);
        problem_set(problem, -EFBIG, "%s: it is too large, or too deeply nested", name);
    } else {
        problem_set(problem, -EINVAL, "%s:%zu:%zu: neither JSON nor YAML: %s", name,
                    parser.problem_mark.line + 1, parser.problem_mark.column + 1,
                    parser.problem ? parser.problem : "no memory");
    }
    yaml_parser_delete(&parser);
    return left < 0 ? NULL : value;
}
