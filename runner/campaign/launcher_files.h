/* The files that make a launcher what it is: its program, its scripts and its configuration. */
#pragma once

#include "lib/sha256.h"
#include "runner/campaign/campaign.h"

struct launcher_files {
    struct strings paths;
    char digest[SHA256_HEX_SIZE]; /* of their contents, and not of where they are */
};

/*
 * Takes the files that the command's words name, and `extra` in any order. It leaves out whatever
 * would differ between two runs of one launcher, or two machines with the same software: what is no
 * regular file, what describes the host, and what was written since the run started.
 */
struct launcher_files launcher_files_of(const struct campaign *campaign, struct strings extra,
                                        int64_t started_epoch_ms);
