/* The range's own DNS: a decoy that knows the other decoys' names, and logs markers in queries. */
#pragma once

#include "runner/range/decoy.h"

enum {
    DNS_MESSAGE_MAX = 512
};

struct dns_name {
    const char *name;
    const char *address; /* IPv4 */
    struct dns_name *next;
};

/* Starts the resolver if need be, and gives it a name. */
int dns_add_name(struct range *range, const char *name, const char *address);

/* The address that the name has been given, as a probe may be told it; or `otherwise`. */
const char *dns_address_of(const struct range *range, const char *name, const char *otherwise);

/* Turns the query in `message` into its answer, and copies the name that it asks for, in small
 * letters. Returns the answer's size, or 0 for what is no query. */
size_t dns_answer(const struct dns_name *names, unsigned char message[DNS_MESSAGE_MAX], size_t size,
                  char name[256]);
