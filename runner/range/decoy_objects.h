/*
 * An object store in which every object exists, and holds the decoy's canary. It logs each request
 * as "METHOD /bucket/key". An object whose name ends in "/flaky" is unavailable the first time.
 */
#pragma once

#include "runner/range/decoy.h"

struct object_decoy {
    struct decoy decoy;
    struct strings requests; /* since the caller last emptied the list */
    bool has_failed;
};

/* A loopback address of its own, on which nothing listens. */
const char *decoy_objects_address(struct range *range);

int decoy_objects_open(struct range *range, const char *address, struct object_decoy **store);
