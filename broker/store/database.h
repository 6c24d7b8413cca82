/* The store in SQLite: FOLDER/jobs.db. */
#pragma once

#include "broker/store/store.h"
#include "lib/problem.h"

/* Makes the database if it is missing, upgrades an older one, and refuses a newer one. */
int database_open(const char *folder, struct store **store, struct problem *problem);
void database_close(struct store *store);
