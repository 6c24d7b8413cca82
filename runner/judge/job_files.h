/* The files that a job writes as its output, and what of them its target brings back. */
#pragma once

#include "runner/judge/weigh.h"

/* Sets {output} to the folder that the next launch writes to. If the target names none, {output}
 * has no value, and this returns NULL. */
const char *job_files_set_folder(struct trial *trial, bool control);

/* Whether the target says where collected files go. */
bool job_files_come_back(const struct trial *trial);

/* Whether the text is in the files that came back from the launch. */
enum presence job_files_hold(const struct trial *trial, const struct launch *launch,
                             const char *text);

/* Whether the target is a broker that takes a job's stdin and files, and returns its /output. */
bool job_files_go_by_broker(const struct trial *trial);
