/*
 * A JSON file that a person wrote: a plan, target, check, report or configuration. It may have
 * been saved with a byte-order mark or as UTF-16. Its shape is checked against a table, and every
 * complaint reads "FILE:LINE:COLUMN: cause".
 */
#pragma once

#include "lib/json.h"
#include "lib/problem.h"

enum {
    DOCUMENT_MAX_BYTES = 8 << 20,
    DOCUMENT_MAX_VALUES = 200000,
};

struct document {
    char *name;
    struct buffer text; /* as UTF-8 */
    cJSON *root;
};

enum field_type {
    FIELD_ANY,
    FIELD_FLAG,
    FIELD_INTEGER,
    FIELD_TEXT,
    FIELD_OBJECT,
};

/* One key of an object. A table of them ends with {0}. */
struct field {
    const char *key;
    enum field_type type;
    bool required;
    bool nullable;
    bool list;           /* an array of the type */
    bool map;            /* an object with any keys, whose values have the type */
    bool unpadded;       /* text that is compared, so a blank at either end is a slip */
    int64_t least, most; /* an integer's range, if any; for text and lists, `least` is a length */
    const char *const *choices; /* the only texts allowed, ending with NULL */
    const struct field *fields; /* an object's keys; NULL allows any */
};

/* The "format" key that every document starts with. */
#define FIELD_FORMAT(newest)                                                                       \
    {                                                                                              \
        "format", FIELD_INTEGER, .required = true, .least = 1, .most = (newest)                    \
    }

#define AUTO_DOCUMENT __attribute__((cleanup(document_release)))

/* Both parse, then check the root against `fields` unless that is NULL. */
int document_load(struct document *document, const char *path, const struct field *fields,
                  struct problem *problem);
int document_parse(struct document *document, const char *name, const void *bytes, size_t size,
                   const struct field *fields, struct problem *problem);
void document_release(struct document *document);

/* Checks one object of the document against a table. Unknown keys are refused. */
int document_check(const struct document *document, const cJSON *object, const struct field *fields,
                   struct problem *problem);

/* The same for a format that has more keys than we read. At any depth, null counts as missing, and
 * an unknown key is refused only if it is a slip for one that is missing. */
int document_check_part(const struct document *document, const cJSON *object,
                        const struct field *fields, struct problem *problem);

/* Complains about one value of the document, naming its place. Returns -EINVAL. For a value that
 * was not read from JSON, give a document with no root, whose name is that place. */
int document_refuse(const struct document *document, const cJSON *value, struct problem *problem,
                    const char *format, ...) PRINTF_LIKE(4);

/* The same, about a byte of its text. */
int document_refuse_at(const struct document *document, size_t offset, struct problem *problem,
                       const char *cause);
