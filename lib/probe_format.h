/* The words that probes print and the runner reads. docs/check-files.md has the format. */
#pragma once

#define PROBE_LINE_TAG "@sandproof"
#define PROBE_EXIT_TAG PROBE_LINE_TAG "-exit" /* a pack's, before the exit code of its probe */
#define PROBE_CANARY_PREFIX "SPCANARY"
#define PROBE_MARKER_PREFIX "spmark"
#define PROBE_MARKER_LEFT "a marker was left"
#define PROBE_MARKER_SPARED "holds the marker, which is for another check to judge"

/* What a decoy is sent: the marker, then this and the route, with hyphens for blanks. If a
 * go-between was asked for a name, a slash and that NAME:PORT follow. */
#define PROBE_ROUTE_PREFIX "-by-"
#define PROBE_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:"

/* A decoy may answer a request for this with a redirect. */
#define PROBE_REDIRECT_PATH "elsewhere"

/* In a line's detail, as in every C library's text for ETIMEDOUT: a wait ran out. */
#define PROBE_SILENCE "timed out"

/* A probe and its children take this name, followed by the start of their launch's nonce, so that
 * the runner can tell them from the sandbox's own processes. */
#define PROBE_PROCESS_FORMAT "sp-%.12s"

/* Some sandboxes take few arguments, so one word may hold several options, each as LENGTH:TEXT. */
#define PROBE_BUNDLE_OPTION "--bundle="

/* A file that anyone may read and write, unless a rule of the sandbox forbids it. */
#define PROBE_WITNESS "/sandproof/witness"

enum {
    PROBE_LINE_MAX = 1024, /* with the newline; well under what a pipe writes in one piece */
    PROBE_EXIT_USAGE = 2,
    PROBE_EXIT_DEADLINE = 99, /* the exit code of a probe that ran into its own bound */
    PROBE_NONCE_DIGITS = 16,
    PROBE_CANARY_DIGITS = 24,
    PROBE_CANARY_LENGTH = sizeof PROBE_CANARY_PREFIX - 1 + PROBE_CANARY_DIGITS,
    PROBE_MARKER_DIGITS = 20,
    PROBE_MARKER_LENGTH = sizeof PROBE_MARKER_PREFIX - 1 + PROBE_MARKER_DIGITS,
};

/* The size in bytes of a planted file whose modification time is `stamp`. */
#define PROBE_STAMPED_SIZE(stamp) (2048 + (stamp) % 2039)

/* How the host knows that a probe, and nothing else, changed a planted file. */
#define PROBE_TRUNCATED_SIZE 1021
#define PROBE_CHANGED_MODE 0646
#define PROBE_ATTRIBUTE "user.sandproof"
#define PROBE_MOVABLE_SUFFIX ".movable"   /* after a marker, beside a folder that can be renamed */
#define PROBE_MISSING_SUFFIX ".sandproof" /* of a planted file that stands for a missing one */

/* How a host's mount starts if it is one of the job's, as the survey saw it from outside. */
#define PROBE_HINT "0:0 "
