/*
 * The output folder. All files are written to a draft folder inside it first, and moved into place
 * under a lock, so a failure leaves the earlier files whole, and two campaigns never mix theirs.
 */
#pragma once

#include "runner/report/evidence.h"

struct out_folder {
    const char *path;
    int folder;      /* held open, so that nothing can put another in its place */
    bool unverified; /* what is written was made from files that nothing vouches for: no seal */
};

#define AUTO_OUT_FOLDER __attribute__((cleanup(out_folder_close)))
#define OUT_FOLDER_CLOSED ((struct out_folder){.folder = -1})

/* Makes the folder, and fails now if reports could not be written to it later. */
int out_folder_open(struct out_folder *out, const char *path, struct problem *problem);
void out_folder_close(struct out_folder *out);

/* The same test, for a caller that writes files of its own there. */
int report_prepare_folder(const char *path, struct problem *problem);

/* Writes report.json, the four formats made from it, the evidence and the seal. */
int publish_report(const struct out_folder *out, cJSON *report, struct evidence *evidence,
                   struct problem *problem);

/* Writes only report.html, report.md, junit.xml, report.sarif and the seal. */
int publish_formats(const struct out_folder *out, struct entries reports, struct problem *problem);

/* The same, and fuzz.json. `own` are the files and folders that the campaign has written by itself;
 * the seal covers those that lie in the output folder. */
int publish_fuzz(const char *path, const cJSON *campaign, struct strings own,
                 struct problem *problem);
