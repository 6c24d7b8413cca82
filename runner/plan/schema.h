/* JSON Schemas for editors, made from the same tables that check the files. */
#pragma once

#include "runner/base/path.h"

/* Appends the schema of a "plan" or a "target". Its descriptions come from the installation. */
int schema_write(struct arena *arena, const struct installation *installation, const char *kind,
                 struct buffer *out, struct problem *problem);
