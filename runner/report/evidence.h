/*
 * The files of DIR/evidence, gathered while a campaign runs. They wait in a file that has no name,
 * so no target can reach them and a run that is killed leaves nothing behind.
 */
#pragma once

#include "runner/report/report.h"

struct evidence {
    struct arena *arena;
    int spool;
    int error; /* the first failure, which sticks */
    struct evidence_file {
        const char *name;
        size_t offset, size;
        char digest[65];
    } * files;
    size_t count;
    size_t spooled;
};

#define EVIDENCE_IN(owner) ((struct evidence){.arena = (owner), .spool = -1})
#define AUTO_EVIDENCE __attribute__((cleanup(evidence_release)))

void evidence_release(struct evidence *evidence);

/* A later file takes the place of an earlier one with its name. */
void evidence_add_check(struct evidence *evidence, const cJSON *entry, const cJSON *launches);
void evidence_add_program(struct evidence *evidence, const char *path);

/* Takes the files that a saved report lists from beside it. Returns how many of them are missing
 * or altered, and so were left out. */
size_t evidence_adopt(struct evidence *evidence, const cJSON *report, const char *report_folder);

/* Lists the files and their digests in the report, as "evidenceFiles". */
void evidence_list(struct evidence *evidence, cJSON *report);

/* Writes the listed files to an empty folder, with a SHA256SUMS that also covers the report. With
 * no report to vouch for, a note that says so takes its place. */
int evidence_write(const struct evidence *evidence, int folder, const struct buffer *report);

/* Whether the folder "evidence" in this one was made by evidence_write. */
bool evidence_is_ours(int folder);
