/* Writing for people. All text passes through here, so none of it can steer the terminal. */
#pragma once

#include "runner/base/verdict.h"

#include <stdio.h>

enum colour {
    COLOUR_NONE,
    COLOUR_BOLD,
    COLOUR_FAINT,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
};

enum colour console_colour_of(enum verdict verdict);

/* Colour is used only on a terminal, and never under NO_COLOR. */
void console_print(FILE *stream, enum colour colour, const char *format, ...) PRINTF_LIKE(3);

/* Ends a line. A newline anywhere else is shown, and not obeyed. */
void console_end_line(FILE *stream);

/* Prints text that starts at column `indent`, wrapped to the terminal, and ends the line. */
void console_wrap(FILE *stream, int indent, const char *text);

/* "sandproof: TEXT" on stderr. */
void console_complain(const char *format, ...) PRINTF_LIKE(1);

/* Shows or, once all is done, clears a line of progress. Only on a terminal. */
void console_progress(size_t done, size_t total);
