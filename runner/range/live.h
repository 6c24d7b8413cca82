/*
 * What takes the range's place under --live: the real host, and one private temporary folder.
 *
 * No namespace takes a batch's leavings with it here, so each batch has a keeper. It is the parent
 * of the worker and inherits its orphans. When the worker ends, or the runner does, in any way, the
 * keeper kills what is left, runs what the worker noted for it, and removes the folder.
 */
#pragma once

#include "runner/base/endpoint.h"
#include "runner/range/range.h"

enum {
    LIVE_DEEPEST = 256 /* that a walk goes, through processes or folders */
};

struct lineage {
    pid_t parent;    /* 0 if there is none to be seen */
    int64_t started; /* in ticks since the boot; -1 if the process is gone */
};

/* Like range_survey. The target keeps the real environment, home and working directory. */
void live_survey(struct arena *arena, struct strings command, struct strings keep_paths,
                 struct range_layout *layout);

/* Like fork(). End the child with SIGTERM, which it also gets if its parent dies. */
pid_t live_fork(struct problem *problem);

/* Makes the private folder, and returns in the worker. The caller stays behind as its keeper. */
int live_keep(struct range *range, struct problem *problem);

/* Has the keeper call `undo` with the text. Note it first, and then do what is to be undone. */
int live_undo_later(struct range *range, void (*undo)(const struct site *site, const char *text),
                    const char *text);

/* An `undo`: removes all whose name starts with this marker, hidden or not, from swept folders. */
void live_remove_marker(const struct site *site, const char *marker);

/* Gives the range its probes: the installed ones if any sandbox can reach them, or else a copy. */
int live_place_probes(struct range *range, struct problem *problem);

/* A control's command, with every --folder that it might write in moved into the private folder. */
struct strings live_confine_control(struct range *range, struct strings words);

struct lineage live_lineage(pid_t pid);

/* Whether the caller started this process, however indirectly. */
bool live_is_descendant(pid_t pid);

/* The operator's address of the same sort as `like`, loopback or not, IPv4 or IPv6; or NULL. */
const char *live_decoy_host(const struct site *site, const struct endpoint *like);

/* "HOST:PORT" with a port that the kernel finds free there; or a negative errno. */
int live_free_address(struct arena *arena, const char *host, const char **address);

/* Whether the operator lets a decoy listen at this address, as network_listen takes it. */
bool live_may_listen(const struct site *site, const char *address);
