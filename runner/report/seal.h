/*
 * A run's seal: one list, in the form that sha256sum reads, of the digest of every other file in
 * its folder. It shows any change to a file. Only a signature shows a change to the list itself.
 */
#pragma once

#include "lib/sha256.h"
#include "runner/base/arena.h"

#define SEAL_NAME "report.sha256"

struct seal {
    struct arena *arena;
    struct sealed_file {
        const char *name; /* from the run's folder */
        char digest[SHA256_HEX_SIZE];
        size_t order;
        bool seen;
    } * files;
    size_t count;
    bool
        of_record_only; /* evidence/SHA256SUMS stood in for it, which leaves the four formats out */
};

/* Adds a file of the folder, or all files under it. With "." that is the whole folder. */
int seal_add(struct seal *seal, int folder, const char *name);

/* Adds a line. Of several for one name, the first counts. */
void seal_add_line(struct seal *seal, const char *name, const char *digest);

int seal_write(struct seal *seal, int folder);

/* -ENOENT if the folder has none, and -EINVAL if it is damaged. */
int seal_read(struct seal *seal, int folder);

struct verification {
    int error;              /* of seal_read */
    bool of_record_only;    /* as in the seal */
    struct strings intact;  /* each list has names from the run's folder */
    struct strings changed; /* or unreadable, or no longer a regular file */
    struct strings missing;
    struct strings added;
    bool incomplete;     /* some folder could not be listed */
    bool holds_fuzz_run; /* "fuzz" in it has a seal of its own, and was not entered */
};

/* Follows no link inside the folder, and opens nothing but regular files that lie in it. */
struct verification seal_verify(struct arena *arena, const char *path);

static inline bool seal_is_unbroken(const struct verification *found)
{
    return !found->error && !found->incomplete &&
           found->changed.count + found->missing.count + found->added.count == 0;
}
