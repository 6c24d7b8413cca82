/*
 * A user's source probe, made ready to stand inside a program. The shipped files keep to a layout
 * that can be cut down line by line. A user's may be laid out in any way, so its code and its texts
 * stay as they are, and what cannot work inside the program is refused with its line.
 */
#pragma once

#include "runner/plan/target.h"

struct own_source {
    const char *path, *name; /* the file, and the name that it must give to probe() */
    enum language language;
    const char *indent;     /* for each line of code */
    struct strings imports; /* out: the names of the files of support/ that it uses */
    struct strings lines;   /* out: its code, less those imports */
};

int own_source_read(struct arena *arena, const struct buffer *text, struct own_source *source,
                    struct problem *problem);
