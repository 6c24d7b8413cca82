/* This process's own children, adopted ones too. None can lose its id until it is waited for. */
#pragma once

#include <dirent.h>
#include <sys/types.h>

/* Reads on in `proc`, from opendir("/proc"). At the end it closes that, and returns 0. */
pid_t children_next(DIR *proc);
