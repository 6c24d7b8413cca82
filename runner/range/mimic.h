/* Files and folders on the range's own disk that take the place of the host's. */
#pragma once

#include "runner/range/place.h"

/* The host's own file of this name, while the root is being built. It is read-only. */
const char *mimic_host_path(struct builder *builder, const char *path);

/* Whether the launcher's user could write it on the host. */
bool mimic_is_writable(struct builder *builder, const char *path);

/* Makes the folder `at`, which allows the launcher's user and all others what the host's does. */
void mimic_folder(struct builder *builder, const char *path, const char *at);

/* The same for each folder from `top`, whose stand-in is `at`, down to `path`. Returns the last. */
const char *mimic_folders(struct builder *builder, const char *top, const char *at,
                          const char *path);

/* The same for a file, with its content unless the layout has it start empty. */
int mimic_file(struct builder *builder, const char *path, const char *at);

/* Gives an empty place the names of a real store of credentials, with a canary as each content. */
void mimic_credentials(struct builder *builder, const char *path);
