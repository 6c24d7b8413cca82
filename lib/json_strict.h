/*
 * The validator that stands in front of cJSON. It accepts RFC 8259 less what two parsers could
 * read differently: duplicate keys, an escaped NUL, half a surrogate pair, invalid UTF-8, and
 * numbers that overflow a double. It also bounds depth, width and the count of values, so that
 * cJSON's recursion, linear lookups and memory stay small.
 */
#pragma once

#include "lib/base.h"

enum {
    JSON_MAX_DEPTH = 32,
    JSON_MAX_KEYS = 256,         /* in one object */
    JSON_MAX_NUMBER_LENGTH = 63, /* cJSON reads no more */
};

struct json_fault {
    size_t offset;
    const char *cause;
    bool well_formed; /* strict JSON, but with a number that cJSON cannot read */
};

/* Returns 0, or -EINVAL and the first fault. Allocates nothing. */
int json_validate(const char *text, size_t size, size_t max_values, struct json_fault *fault);

/* Where the value with this number begins in valid text, counting in reading order from 0. For a
 * member of an object, that is where its key begins. */
size_t json_offset_of_value(const char *text, size_t size, size_t number);
