/* Holds a document's values against a table of fields. */
#include "lib/document.h"
#include "lib/text.h"

#include <inttypes.h>

static int check_object(const struct document *document, const cJSON *object,
                        const struct field *fields, bool open, struct problem *problem);

static int check_integer(const struct document *document, const cJSON *value,
                         const struct field *field, struct problem *problem)
{
    if (cJSON_IsString(value))
        return document_refuse(
            document, value, problem,
            "\"%s\" must be a plain number, without quotes or a unit, not \"%.60s\"", field->key,
            value->valuestring);
    if (!field->least && !field->most)
        return cJSON_IsNumber(value) ? 0
                                     : document_refuse(document, value, problem,
                                                       "\"%s\" must be a number", field->key);
    if (json_is_integer(value) && (int64_t)value->valuedouble >= field->least &&
        (int64_t)value->valuedouble <= field->most)
        return 0;
    if (field->least == field->most)
        return document_refuse(document, value, problem, "\"%s\" must be %" PRId64, field->key,
                               field->least);
    return document_refuse(
        document, value, problem, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 "%s",
        field->key, field->least, field->most, field->nullable ? ", or null" : "");
}

static int check_text(const struct document *document, const cJSON *value,
                      const struct field *field, struct problem *problem)
{
    if (!cJSON_IsString(value))
        return document_refuse(document, value, problem, "\"%s\" needs text in double quotes",
                               field->key);

    const char *text = value->valuestring;
    if (!field->list && field->least > 0 && text[strspn(text, " \t\r\n")] == '\0')
        return document_refuse(document, value, problem, "\"%s\" may not be empty", field->key);
    if (field->unpadded && text_is_padded(text))
        return document_refuse(document, value, problem,
                               "\"%s\" has a space or another blank at its start or end",
                               field->key);
    if (!field->choices)
        return 0;

    struct spelling spelling = {.word = text};
    for (const char *const *choice = field->choices; *choice; choice++) {
        if (same_text(*choice, text))
            return 0;
        spelling_offer(&spelling, *choice);
    }
    return document_refuse(document, value, problem,
                           "\"%s\" cannot be \"%.60s\"; did you mean \"%s\"?", field->key, text,
                           spelling.nearest);
}

static int check_value(const struct document *document, const cJSON *value,
                       const struct field *field, bool open, struct problem *problem)
{
    switch (field->type) {
    case FIELD_FLAG:
        if (!cJSON_IsBool(value))
            return document_refuse(document, value, problem,
                                   "\"%s\" must be true or false, without quotes", field->key);
        return 0;
    case FIELD_INTEGER:
        return check_integer(document, value, field, problem);
    case FIELD_TEXT:
        return check_text(document, value, field, problem);
    case FIELD_OBJECT:
        if (!cJSON_IsObject(value))
            return document_refuse(document, value, problem, "\"%s\" needs an object, {...}",
                                   field->key);
        return field->fields ? check_object(document, value, field->fields, open, problem) : 0;
    case FIELD_ANY:
        break;
    }
    return 0;
}

static int check_member(const struct document *document, const cJSON *member,
                        const struct field *field, bool open, struct problem *problem)
{
    if ((field->nullable || (open && !field->required)) && cJSON_IsNull(member))
        return 0;
    if (!field->list && !field->map)
        return check_value(document, member, field, open, problem);
    if (field->list ? !cJSON_IsArray(member) : !cJSON_IsObject(member))
        return document_refuse(document, member, problem, "\"%s\" must be %s", field->key,
                               field->list ? "a list, [...]" : "an object, {...}");
    if (field->type != FIELD_INTEGER && field->least > 0 && !member->child)
        return document_refuse(document, member, problem, "\"%s\" may not be empty", field->key);
    JSON_EACH (item, member)
        if (check_value(document, item, field, open, problem) < 0)
            return -EINVAL;
    return 0;
}

static int refuse_unknown_key(const struct document *document, const cJSON *member,
                              const struct field *fields, struct problem *problem)
{
    struct spelling here = {.word = member->string};

    for (const struct field *field = fields; field->key; field++) {
        spelling_offer(&here, field->key);
        for (const struct field *inner = field->fields; inner && inner->key; inner++)
            if (same_text(inner->key, member->string))
                return document_refuse(document, member, problem,
                                       "unknown key \"%s\" here; it belongs inside \"%s\"",
                                       inner->key, field->key);
    }
    return document_refuse(document, member, problem, "unknown key \"%.60s\"; did you mean \"%s\"?",
                           member->string, here.nearest);
}

/* By custom, "x-" starts a key of someone's own. */
static bool is_slip_for_missing(const cJSON *object, const char *key, const struct field *fields)
{
    struct spelling spelling = {.word = key};

    for (const struct field *field = fields; field->key; field++)
        spelling_offer(&spelling, field->key);
    return !starts_with(key, "x-") && spelling_is_slip(&spelling) &&
           !json_get(object, spelling.nearest);
}

static int check_object(const struct document *document, const cJSON *object,
                        const struct field *fields, bool open, struct problem *problem)
{
    if (!cJSON_IsObject(object))
        return document_refuse(document, object, problem, "expected an object, {...}");
    JSON_EACH (member, object) {
        const struct field *field = fields;

        while (field->key && !same_text(field->key, member->string))
            field++;
        if (!field->key && open && !is_slip_for_missing(object, member->string, fields))
            continue;
        if (!field->key)
            return refuse_unknown_key(document, member, fields, problem);
        if (check_member(document, member, field, open, problem) < 0)
            return -EINVAL;
    }
    for (const struct field *field = fields; field->key; field++)
        if (field->required && !json_get(object, field->key))
            return document_refuse(document, object, problem, "\"%s\" is missing", field->key);
    return 0;
}

int document_check(const struct document *document, const cJSON *object, const struct field *fields,
                   struct problem *problem)
{
    return check_object(document, object, fields, false, problem);
}

int document_check_part(const struct document *document, const cJSON *object,
                        const struct field *fields, struct problem *problem)
{
    return check_object(document, object, fields, true, problem);
}
