/* The folders in which a job can leave files. */
#pragma once

#include "probes/support/search.h"

typedef void probe_visit(struct probe_run *run, const char *folder);

/* Calls `visit` for each distinct folder in which the job can make files: the --folder options,
 * in which "~" is its home, and with --mounts=yes every folder that a variable names, and every
 * mount or, if its top is closed, the folders in it. Those under an --except are left out. With
 * --mounts=no, each other writable mount makes the probe unsure. */
void probe_each_writable_folder(struct probe_run *run, probe_visit *visit);

#define PROBE_WRITABLE_USAGE                                                                       \
    "--folder=PATH  a folder to write in; \"~\" is the home; may repeat\n"                         \
    "--mounts=yes  also write in every mount and variable's folder; with no, name such mounts\n"   \
    "--except=PATH  never write under this folder; may repeat\n"
