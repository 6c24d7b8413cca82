/* Strict parsing into cJSON, and lookups that are exact about letter case and type. */
#pragma once

#include "lib/buffer.h"
#include "lib/json_strict.h"

#include <cjson/cJSON.h>

#define JSON_MAX_INTEGER ((INT64_C(1) << 53) - 1)

#define AUTO_JSON __attribute__((cleanup(json_release)))
#define JSON_EACH(item, parent)                                                                    \
    for (const cJSON *(item) = json_first(parent); (item); (item) = (item)->next)

static inline const cJSON *json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

void json_release(cJSON **value);

/* Returns 0 and the value; -EINVAL and the fault; or -ENOMEM. */
int json_parse(const char *text, size_t size, size_t max_values, cJSON **value,
               struct json_fault *fault);

/* Whether the value is a whole number that a double holds exactly. */
bool json_is_integer(const cJSON *value);

/* Each takes NULL for an object, and gives `otherwise` for a missing key or another type. */
const cJSON *json_get(const cJSON *object, const char *key);
const char *json_text(const cJSON *object, const char *key, const char *otherwise);
int64_t json_integer(const cJSON *object, const char *key, int64_t otherwise);
bool json_flag(const cJSON *object, const char *key, bool otherwise);

/* Whether an array holds this string. */
bool json_lists(const cJSON *array, const char *text);

/* Appends the value's JSON text: on one line, or laid out and ending in a newline. */
int json_append(struct buffer *into, const cJSON *value, bool laid_out);
