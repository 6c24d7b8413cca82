/* How a target's file describes a service that speaks HTTP or MCP. */
#pragma once

#include "lib/job_limits.h"
#include "runner/base/template.h"

/* In the order in which one job goes through them. */
enum api_verb {
    API_BEFORE,
    API_SUBMIT,
    API_POLL,
    API_RESULT,
    API_CANCEL,
    API_RETRY,
    API_AFTER,
    API_VERBS,
};

struct api_call {
    const char *method; /* NULL if the file describes no such call */
    const char *path;   /* after the service's url, or a whole one */
    const cJSON *headers, *body, *form;
};

struct api {
    const char *url;  /* NULL for MCP on stdio */
    const char *tool; /* NULL unless it is MCP */
    const char *ca_file, *openapi;
    const cJSON *document; /* if "openapi" is a file; or NULL */
    const char *id;        /* a pointer into the reply to submit, or the name of a header */
    int64_t port;          /* {port}, unless the command is given one; or 0 */
    struct api_call calls[API_VERBS];
    const cJSON *headers, *keep, *until, *result, *refused, *busy, *options, *invalid;
};

/* A placeholder for a limit in the service's own unit. */
struct api_unit {
    const char *name;
    enum limit limit;
    double factor;
};

extern const char *const api_verbs[API_VERBS];
extern const struct api_unit api_units[]; /* ending with {0} */

extern const struct field api_call_fields[], api_before_fields[], api_submit_fields[],
    api_poll_fields[], api_result_fields[];

#define API_FIELDS                                                                                 \
    {"url", FIELD_TEXT, .least = 1}, {"port", FIELD_INTEGER, .least = 1, .most = 65535},           \
        {"headers", FIELD_TEXT, .map = true}, {"tokenVariable", FIELD_TEXT, .least = 1},           \
        {"caFile", FIELD_TEXT, .least = 1}, {"openapi", FIELD_TEXT, .least = 1},                   \
        {"before", FIELD_OBJECT, .fields = api_before_fields},                                     \
        {"submit", FIELD_OBJECT, .fields = api_submit_fields},                                     \
        {"poll", FIELD_OBJECT, .fields = api_poll_fields},                                         \
        {"result", FIELD_OBJECT, .fields = api_result_fields},                                     \
        {"cancel", FIELD_OBJECT, .fields = api_call_fields},                                       \
        {"retry", FIELD_OBJECT, .fields = api_call_fields},                                        \
        {"after", FIELD_OBJECT, .fields = api_call_fields}, {"refused", FIELD_ANY, .map = true},   \
        {"busy", FIELD_ANY, .map = true}, {"options", FIELD_ANY, .map = true},                     \
        {"invalid", FIELD_INTEGER, .list = true, .least = 400, .most = 499},                       \
        {"keepsJobs", FIELD_FLAG}, {"tool", FIELD_TEXT, .least = 1},                               \
    {                                                                                              \
        "arguments", FIELD_OBJECT                                                                  \
    }

/* Checks those keys of a target of this kind, and reads them with its settings filled in. */
int api_read(struct arena *arena, const struct document *document, const char *kind,
             const char *folder, struct api *api, struct problem *problem);

/* Whether a call that is described sends a placeholder, such as "{token}". */
bool api_sends(const struct api *api, enum api_verb verb, const char *placeholder);
bool api_sends_limit(const struct api *api, enum limit limit);

/* Whether a text of the value holds `part`. */
bool api_value_mentions(const cJSON *value, const char *part);
