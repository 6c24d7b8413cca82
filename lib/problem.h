/* Library code does not log. Where an errno says too little, it also fills in a problem. */
#pragma once

#include "lib/base.h"

struct problem {
    char text[1024]; /* one line for the user; may quote their text, so print it with care */
};

/* Describes the problem, and returns `error`, a negative errno. */
int problem_set(struct problem *problem, int error, const char *format, ...) PRINTF_LIKE(3);

/* The same, with ": " and the meaning of `error` appended. */
int problem_system(struct problem *problem, int error, const char *format, ...) PRINTF_LIKE(3);
