/* The fields that a request to submit may have, from an OpenAPI document, a tool's schema or the
 * target's file. */
#pragma once

#include "lib/problem.h"
#include "runner/target/session.h"

enum option_type {
    OPTION_TEXT,
    OPTION_FLAG,
    OPTION_NUMBER,
    OPTION_CHOICE,
    OPTION_URL,
    OPTION_FILE_NAME,
    OPTION_OTHER,
};

struct option {
    const char *at; /* a pointer into the body, ?NAME in the query or :NAME among the headers */
    const char *name;
    enum option_type type;
    bool required;
    const cJSON *schema;
    const cJSON *values; /* of a choice, or all that are to be tried; or NULL */
    const cJSON *with;   /* what the objects around it require, by pointer */
    bool of_session;     /* it is a field of "before", and not of "submit" */
};

struct options {
    struct option *items;
    size_t count;
    bool partial; /* the schema has more than was read */
};

/* Follows "$ref" within the document. */
const cJSON *schema_resolve(struct arena *arena, const cJSON *document, const cJSON *schema);

/* A new value that passes for a required field. */
cJSON *options_filler(const cJSON *schema);

/* The leaves of a schema. */
void options_add_schema(struct arena *arena, const cJSON *document, const cJSON *schema,
                        struct options *options);

/* Those of one operation of an OpenAPI document, in its body, query and headers. */
struct options options_of_operation(struct arena *arena, const cJSON *document, const cJSON *path,
                                    const cJSON *operation);

/* The target's OpenAPI document. With none it returns an empty one; on failure NULL. */
const cJSON *options_fetch_openapi(struct session *session, struct problem *problem);

/* Whether a path of such a document, as "/jobs/{jobId}", is the end of a call's. */
bool options_path_matches(struct arena *arena, const char *listed, const char *called);

/* Of the target's own calls that make a session and submit. It starts the service if it must ask
 * it. */
int options_learn(struct session *session, struct options *options, struct problem *problem);
