/* The version of the sandbox under test, in its own words. */
#pragma once

#include "runner/target/session.h"

/* Runs the target's "version" command in the range. Returns its first line, or "". */
const char *version_ask(struct session *session);
