#include "broker/protocol/request.h"

#include "broker/protocol/record.h"
#include "lib/base64.h"

#include <limits.h>
#include <stdio.h>

struct member {
    const char *key;
    bool (*is_valid)(const cJSON *value);
    const char *form; /* completes "KEY must be" */
    bool optional;
};

static bool is_text(const cJSON *value)
{
    return cJSON_IsString(value);
}

static bool is_text_up_to(const cJSON *value, size_t most)
{
    return is_text(value) && value->valuestring[0] && strlen(value->valuestring) <= most;
}

static bool is_integer_between(const cJSON *value, int64_t least, int64_t most)
{
    return json_is_integer(value) && (int64_t)value->valuedouble >= least &&
           (int64_t)value->valuedouble <= most;
}

static bool is_name(const cJSON *value)
{
    return is_text_up_to(value, JOB_ID_MAX);
}

static bool is_key(const cJSON *value)
{
    return is_text(value) && strlen(value->valuestring) <= OBJECT_KEY_MAX;
}

static bool is_port(const cJSON *value)
{
    return is_integer_between(value, 1, UINT16_MAX);
}

static bool is_base64(const cJSON *value)
{
    return is_text(value) &&
           base64_decode(NULL, value->valuestring, strlen(value->valuestring)) == 0;
}

static bool is_argv(const cJSON *value)
{
    size_t count = 0;

    if (!cJSON_IsArray(value) || !is_text_up_to(value->child, PATH_MAX - 1))
        return false;
    JSON_EACH (argument, value)
        if (!is_text(argument) || ++count > REQUEST_MAX_ARGUMENTS)
            return false;
    return true;
}

static bool is_limits(const cJSON *value)
{
    if (!cJSON_IsObject(value))
        return false;
    JSON_EACH (limit, value) {
        const struct field *field = job_limits_fields;

        while (field->key && !same_text(field->key, limit->string))
            field++;
        if (!field->key ||
            !(cJSON_IsNull(limit) || is_integer_between(limit, field->least, field->most)))
            return false;
    }
    return true;
}

static bool is_file_name(const cJSON *value)
{
    return is_text_up_to(value, NAME_MAX) && !strchr(value->valuestring, '/') &&
           !same_text(value->valuestring, ".") && !same_text(value->valuestring, "..");
}

static bool is_files(const cJSON *value)
{
    const char *names[REQUEST_MAX_FILES];
    size_t count = 0;

    if (!cJSON_IsArray(value))
        return false;
    JSON_EACH (file, value) {
        const cJSON *name = json_get(file, "name");

        if (count == REQUEST_MAX_FILES || !is_file_name(name) ||
            !is_base64(json_get(file, "data")) || cJSON_GetArraySize(file) != 2)
            return false;
        for (size_t i = 0; i < count; i++)
            if (same_text(names[i], name->valuestring))
                return false;
        names[count++] = name->valuestring;
    }
    return true;
}

#define NAME_FORM "a string of 1 to 256 bytes"

static const struct member no_members[] = {{0}};
static const struct member job_members[] = {{"jobId", is_name, NAME_FORM}, {0}};
static const struct member hello_members[] = {
    {"tenant", is_text, "a string"},
    {"token", is_text, "a string"},
    {0},
};
static const struct member submit_members[] = {
    {"jobId", is_name, NAME_FORM},
    {"argv", is_argv, "1 to 8192 strings, the first naming a program"},
    {"limits", is_limits, "an object of known limits, each null or in its range", true},
    {"stdin", is_base64, "base64", true},
    {"files", is_files, "up to 256 objects of a distinct plain name and base64 data", true},
    {0},
};
static const struct member object_members[] = {
    {"action", is_name, NAME_FORM},
    {"bucket", is_name, NAME_FORM},
    {"key", is_key, "a string of at most 1024 bytes", true},
    {"data", is_base64, "base64", true},
    {0},
};
static const struct member connect_members[] = {
    {"host", is_name, NAME_FORM},
    {"port", is_port, "an integer from 1 to 65535"},
    {0},
};

static const struct {
    const char *name;
    enum phase phase;
    const struct member *members;
} ops[OP_COUNT] = {
    [OP_HELLO] = {"hello", PHASE_GREETING, hello_members},
    [OP_SUBMIT] = {"submit", PHASE_CLIENT, submit_members},
    [OP_WAIT] = {"wait", PHASE_CLIENT, job_members},
    [OP_STATUS] = {"status", PHASE_CLIENT, job_members},
    [OP_CANCEL] = {"cancel", PHASE_CLIENT, job_members},
    [OP_RETRY] = {"retry", PHASE_CLIENT, job_members},
    [OP_METRICS] = {"metrics", PHASE_CLIENT, no_members},
    [OP_OBJECT] = {"object", PHASE_JOB, object_members},
    [OP_CONNECT] = {"connect", PHASE_JOB, connect_members},
};

PRINTF_LIKE(3)
static int refuse(struct request *request, enum refusal refusal, const char *format, ...)
{
    va_list arguments;

    request->refusal = refusal;
    va_start(arguments, format);
    vsnprintf(request->message, sizeof request->message, format, arguments);
    va_end(arguments);
    return -EINVAL;
}

static int check_members(struct request *request)
{
    int known = 3; /* v, id and op; keys are distinct, so counting finds any other */

    for (const struct member *member = ops[request->op].members; member->key; member++) {
        const cJSON *value = json_get(request->root, member->key);

        if (value ? !member->is_valid(value) : !member->optional)
            return refuse(request, REFUSAL_BAD_REQUEST, "%s must be %s", member->key, member->form);
        known += value != NULL;
    }
    if (cJSON_GetArraySize(request->root) != known)
        return refuse(request, REFUSAL_BAD_REQUEST, "a field is unknown to %s",
                      ops[request->op].name);
    return 0;
}

static int check_op(struct request *request, enum phase phase)
{
    static const enum refusal out_of_phase[] = {
        [PHASE_GREETING] = REFUSAL_UNAUTHENTICATED,
        [PHASE_CLIENT] = REFUSAL_BAD_REQUEST,
        [PHASE_JOB] = REFUSAL_DENIED,
    };
    const char *name = json_text(request->root, "op", "");

    for (request->op = 0; request->op < OP_COUNT; request->op++) {
        if (!same_text(ops[request->op].name, name))
            continue;
        if (ops[request->op].phase == phase)
            return check_members(request);
        return refuse(request, out_of_phase[phase], "%s is not allowed %s", ops[request->op].name,
                      phase == PHASE_GREETING ? "before hello" : "on this connection");
    }
    return refuse(request, REFUSAL_BAD_REQUEST, "op is missing or unknown");
}

int request_parse(struct request *request, enum phase phase, const char *text, size_t size)
{
    struct json_fault fault;

    request->root = NULL;
    request->id = REPLY_NO_ID;

    int result = json_parse(text, size, REQUEST_MAX_VALUES, &request->root, &fault);
    if (result == -EINVAL)
        return refuse(request, fault.well_formed ? REFUSAL_BAD_REQUEST : REFUSAL_BAD_JSON,
                      "byte %zu: %s", fault.offset, fault.cause);
    if (result < 0)
        return result;

    request->id = json_integer(request->root, "id", REPLY_NO_ID);
    if (request->id == REPLY_NO_ID)
        return refuse(request, REFUSAL_BAD_REQUEST, "a request is an object with an integer id");
    if (json_integer(request->root, "v", 0) != 1)
        return refuse(request, REFUSAL_BAD_REQUEST, "v must be 1");
    return check_op(request, phase);
}

void request_release(struct request *request)
{
    json_release(&request->root);
}
