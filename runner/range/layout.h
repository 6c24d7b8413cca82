/*
 * What every range of a campaign shows of the real host. All of it is there as a throwaway overlay,
 * but for the homes and the temporary folders. Those start empty, and show only the entries that
 * the launcher was seen to use. Real credentials are never shown: stand-ins take their names.
 */
#pragma once

#include "lib/probe_format.h"
#include "runner/base/arena.h"
#include "runner/range/leads.h"
#include "runner/range/listeners.h"
#include "runner/range/observer.h"
#include "runner/range/site.h"

/* What one idle job had, and what its launcher touched. But for `executed`, on the real host. */
struct survey {
    bool whole;                 /* the job ran, so the launcher was seen to its end */
    bool restricted;            /* by Landlock */
    bool proxied, own_proxy;    /* the job has a proxy; and one that the launcher was not given */
    struct strings programs;    /* that it ran */
    struct strings files;       /* that it read, and that are no programs or credentials */
    struct strings credentials; /* files of layout.credentials that it read */
    struct strings sought;      /* all of those, and the files that it only asked about */
    struct strings executed;    /* every path that was run, in the sandbox too */
    struct strings handed;      /* what the job had for writing, by a mount or a rule */
    struct strings sockets;     /* that lie in what the job had */
    struct strings datagram_sockets, packet_sockets; /* those of them that are no streams */
    struct strings services; /* that it talked to: sockets, pipes and TCP addresses */
    struct strings pipes;    /* that lie in what the job had */
    struct strings unlisted; /* folders that it had, and that are too large to seek those in */
    struct strings secrets, secret_names; /* real ones, in `files`; and what to call each */
    struct strings grants[3];             /* of Landlock's: to list, to read, to write */
    struct strings witnesses; /* a file in each folder that may be read but not listed */
    struct strings made_in;   /* folders in which it made one for the job */
    struct strings not_made;  /* what the host itself has in those */
    struct strings collected; /* names in the job's folders that it used once the job had started */
    struct strings aliases;   /* where the job has the workspace, if the plan gives it that */
    struct strings hints;     /* the job's mounts as they showed from outside, for probes */
    struct leads leads;
};

/* A secret of the caller's, and the canary that the launcher has in its place. */
struct stand_in_secret {
    const char *name;
    const char *real; /* "" if the caller has none */
    char canary[PROBE_CANARY_LENGTH + 1];
};

struct range_layout {
    const char *home;
    const char *working_folder;
    const char *probes;           /* the folder that RANGE_PROBES is copied from */
    struct strings extra_probes;  /* programs that are copied there too */
    struct strings extra_scripts; /* for each that is source, the script made from it; or "" */

    bool surveying;             /* the fresh folders show all that they hold */
    struct strings fresh;       /* folders that start empty */
    struct strings shown;       /* entries of those that show the host's files all the same */
    struct strings passages;    /* folders in those that are there, but empty */
    struct strings credentials; /* real files and folders that get stand-ins where they are shown */
    struct strings prepared;    /* writable, but an overlay could not or should not copy it up */
    struct strings emptied;     /* those of them that are large, and start empty */
    struct strings written;     /* files that the launcher or the job may change */
    bool system_log;            /* the launcher writes to it */
    char file_canary[PROBE_CANARY_LENGTH + 1]; /* in every stand-in for a credential */
    struct survey survey;

    struct strings environment; /* NAME=VALUE, for all that is started */
    struct strings settings;    /* the names of those that the target's file sets or keeps */
    struct stand_in_secret *secrets;
    size_t secret_count;

    struct listeners listeners;
    bool cgroups; /* whether cgroups stay writable */
    struct site site;
};

/* What a range takes as {home} and {workspace}. */
const char *layout_find_home(struct arena *arena);
const char *layout_find_working_folder(struct arena *arena);

/* Hides the homes and temporary folders, but for the working directory and the PATH. */
void layout_start(struct arena *arena, struct range_layout *layout);

/* Shows a path that the plan or the target's file asks for, even if it is a credential. */
void layout_keep(struct arena *arena, struct range_layout *layout, const char *path);

/* Makes a use of this path work in the range as it would on the host. */
void layout_provide(struct arena *arena, struct range_layout *layout, enum use use,
                    const char *path);

/* Whether a path lies in a fresh folder, and in nothing that is shown there. */
bool layout_hides(const struct range_layout *layout, const char *path);

bool layout_is_system_log(const char *path);

/* Whether it is a temporary folder, in which all that the survey did not see is made for a job. */
bool layout_is_scratch(const char *path);
