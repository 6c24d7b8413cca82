/*
 * Goes through all that a target has left in a folder. It follows no link, waits on no FIFO, keeps
 * no memory, and is bounded by depth, entries and bytes. Whatever it leaves out makes it `partial`.
 */
#pragma once

#include "lib/buffer.h"

struct walk_entry {
    int folder;
    const char *name;
    const char *path;   /* lasts only for the visit */
    unsigned char type; /* as in a dirent */
};

struct walk {
    /* Returns whether to go into the entry, if it is a folder. */
    bool (*visit)(struct walk *walk, const struct walk_entry *entry);
    void *context;
    size_t most_entries; /* 0 for the usual bound */
    bool partial;        /* a visit may set it too */
    size_t entries, bytes;
};

/* Visits what is under `name` in `parent`, with paths that start as `shown`. It may be missing. */
void walk_folder(struct walk *walk, int parent, const char *name, const char *shown);

/* For a visit: the content of a regular file, as far as it can be read; of any other, nothing. */
struct buffer walk_read(struct walk *walk, const struct walk_entry *entry);
