/* What a launcher gets in place of the caller's secrets: the same form, with canaries in it. */
#pragma once

#include "runner/base/arena.h"

/* Whether a value is a word such as "true", or the path of a file that exists. */
bool disguise_is_plain(const char *value);

/* Whether a launcher may branch on this value of a secret's name, as in AUTH_MODE=dev. */
bool disguise_is_setting(const char *name, const char *value);

/* A file of credentials with its names, sections and switches, and the canary for each value. */
const char *disguise_file(struct arena *arena, const char *text, const char *canary);
