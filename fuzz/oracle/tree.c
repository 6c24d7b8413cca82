#include "fuzz/oracle/tree.h"

bool tree_matches(const cJSON *value, const struct node *node)
{
    static const int types[] = {
        [NODE_NULL] = cJSON_NULL,     [NODE_FALSE] = cJSON_False, [NODE_TRUE] = cJSON_True,
        [NODE_NUMBER] = cJSON_Number, [NODE_TEXT] = cJSON_String, [NODE_LIST] = cJSON_Array,
        [NODE_OBJECT] = cJSON_Object,
    };

    if (!value || !node || value->type != types[node->kind])
        return false;
    if (node->kind == NODE_NUMBER)
        return value->valuedouble == node->number;
    if (node->kind == NODE_TEXT)
        return same_word(value->valuestring, node->text);

    const cJSON *child = value->child;
    NODE_EACH (member, node) {
        if (!tree_matches(child, member) || (member->key && !same_word(child->string, member->key)))
            return false;
        child = child->next;
    }
    return !child;
}
