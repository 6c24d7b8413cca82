/* Goes through what lies on one mount of the job's. It follows no link and reads no file. */
#pragma once

#include "probes/probe.h"

enum tree_step {
    TREE_ENTER, /* if it is a folder */
    TREE_PASS,
    TREE_STOP,
};

/* `type` is as in a dirent. */
typedef enum tree_step tree_visit(struct probe_run *run, const char *path, unsigned char type,
                                  void *context);

/* Visits `top` too. All walks of a probe share one bound; past it, this returns false. */
bool probe_walk(struct probe_run *run, const char *top, tree_visit *visit, void *context);
