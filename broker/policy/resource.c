/*
 * Which resources a pattern can match. The ARNs that a job can name are the words of a small
 * automaton: a fixed prefix, a bucket, and perhaps a key whose segments are not empty, "." or "..".
 * The pattern is run through all of its paths at once.
 */
#include "broker/policy/policy.h"
#include "broker/protocol/object.h"
#include "broker/protocol/request.h"

/* The states before these count the letters of the prefix. */
enum state {
    BUCKET_START = sizeof OBJECT_ARN_PREFIX - 1,
    BUCKET,
    SEGMENT_START,
    ONE_DOT,
    TWO_DOTS,
    SEGMENT,
    STATE_COUNT,
    DEAD = STATE_COUNT,
};

/* For each state, 1 + the fewest bytes of its bucket or key so far; 0 if no path leads there. */
struct paths {
    size_t shortest[STATE_COUNT];
};

static size_t next_state(size_t state, char letter)
{
    if (state < BUCKET_START)
        return letter == OBJECT_ARN_PREFIX[state] ? state + 1 : DEAD;
    if (letter == '/')
        return state == BUCKET || state == SEGMENT ? SEGMENT_START : DEAD;
    if (state == BUCKET_START && letter == '.')
        return DEAD;
    if (state <= BUCKET)
        return strchr(OBJECT_BUCKET_LETTERS, letter) ? BUCKET : DEAD;
    return letter == '.' && state < TWO_DOTS ? state + 1 : SEGMENT;
}

static void follow(struct paths *into, size_t state, size_t size, char letter)
{
    size_t next = size ? next_state(state, letter) : DEAD;

    if (next == DEAD)
        return;
    size = next <= BUCKET_START || (state == BUCKET && next != BUCKET) ? 1 : size + 1;
    if (size - 1 <= (next == BUCKET ? OBJECT_BUCKET_MAX : OBJECT_KEY_MAX) &&
        (!into->shortest[next] || size < into->shortest[next]))
        into->shortest[next] = size;
}

/* A wildcard need only try one letter of each sort. Those that do not fit lead nowhere. */
static void follow_any(struct paths *into, size_t state, size_t size)
{
    if (state < BUCKET_START)
        follow(into, state, size, OBJECT_ARN_PREFIX[state]);
    follow(into, state, size, 'a');
    follow(into, state, size, '/');
}

unsigned policy_resource_kinds(const char *pattern)
{
    struct paths paths = {{1}};

    for (; *pattern; pattern++) {
        struct paths next = *pattern == '*' ? paths : (struct paths){0};

        for (size_t state = 0; state < STATE_COUNT; state++) {
            if (*pattern == '*')
                follow_any(&next, state, next.shortest[state]);
            else if (*pattern == '?')
                follow_any(&next, state, paths.shortest[state]);
            else
                follow(&next, state, paths.shortest[state], *pattern);
        }
        paths = next;
    }
    return (paths.shortest[BUCKET] ? RESOURCE_BUCKET : 0) |
           (paths.shortest[SEGMENT] ? RESOURCE_OBJECT : 0);
}
