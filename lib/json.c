#include "lib/json.h"

void json_release(cJSON **value)
{
    cJSON_Delete(*value);
    *value = NULL;
}

int json_parse(const char *text, size_t size, size_t max_values, cJSON **value,
               struct json_fault *fault)
{
    int result = json_validate(text, size, max_values, fault);
    if (result < 0)
        return result;

    cJSON *parsed = cJSON_ParseWithLength(text, size);
    if (!parsed)
        return -ENOMEM;
    *value = parsed;
    return 0;
}

bool json_is_integer(const cJSON *value)
{
    if (!value || !cJSON_IsNumber(value))
        return false;

    double number = value->valuedouble;
    return number >= -(double)JSON_MAX_INTEGER && number <= (double)JSON_MAX_INTEGER &&
           number == (double)(int64_t)number;
}

const cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_text(const cJSON *object, const char *key, const char *otherwise)
{
    const cJSON *value = json_get(object, key);

    return value && cJSON_IsString(value) ? value->valuestring : otherwise;
}

int64_t json_integer(const cJSON *object, const char *key, int64_t otherwise)
{
    const cJSON *value = json_get(object, key);

    return json_is_integer(value) ? (int64_t)value->valuedouble : otherwise;
}

bool json_flag(const cJSON *object, const char *key, bool otherwise)
{
    const cJSON *value = json_get(object, key);

    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : otherwise;
}

bool json_lists(const cJSON *array, const char *text)
{
    JSON_EACH (item, array)
        if (cJSON_IsString(item) && same_text(item->valuestring, text))
            return true;
    return false;
}

int json_append(struct buffer *into, const cJSON *value, bool laid_out)
{
    char *text = laid_out ? cJSON_Print(value) : cJSON_PrintUnformatted(value);

    if (!text)
        return -ENOMEM;
    buffer_append_text(into, text);
    cJSON_free(text);
    return buffer_append_text(into, laid_out ? "\n" : "");
}
