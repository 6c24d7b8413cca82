/* The kernel's table of system calls, less the ordinary ones. docs/system-calls.md publishes it. */
#pragma once

#include "probes/probe.h"

enum {
    CALL_TABLE_SIZE = 640,            /* far more than any kernel has */
    CALL_TABLE_NEWEST_HARMLESS = 468, /* file_getattr, which no configuration leaves out */
};

struct unusual_call {
    const char *name;
    long number;
    bool optional; /* a kernel may lack it */
};

/* With these, none of the calls can work, but vhangup. */
extern const long call_table_futile[5];

/* Whether the numbers of this architecture are known. */
bool call_table_is_known(void);

/* The call with this number, unless it is ordinary or has no name; then NULL. */
const struct unusual_call *call_table_unusual(long number);

/* Whether no kernel that is known here has given the number to a call. */
bool call_table_is_unnamed(long number);

/* Whether the running kernel is newer than all of those. */
bool call_table_is_outdated(void);
