/* AFL++'s plot_data: a line of names and then rows, to which newer releases add columns. */
#pragma once

#include <stdint.h>

/* The named cell of the last whole row, given the start and the end of the file; or 0. */
int64_t plot_read(const char *head, const char *tail, const char *name);
