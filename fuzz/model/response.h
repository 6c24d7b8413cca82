/* What an object store's response means, for those that are plain enough to leave no doubt. */
#pragma once

#include "lib/base.h"

enum {
    RESPONSE_MOST_BODY = 760 << 10,
    RESPONSE_MOST = 1 << 20, /* the broker reads no further */
};

struct response {
    const char *code; /* of the job's refusal; "" for success; NULL if the model cannot tell */
    bool decisive;    /* it says whether the call happened */
    const char *body;
    size_t size;
};

/* A NUL follows the bytes. */
struct response response_read(const char *bytes, size_t size);
