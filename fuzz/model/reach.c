/* The broker runs a pattern through an automaton. Here the pattern is cut in every possible way
 * into a prefix, a bucket and a key, and each piece is filled in as briefly as it can be. */
#include "fuzz/model/reach.h"

#include "fuzz/model/rules.h"

#define PREFIX "arn:aws:s3:::"

enum {
    MOST_BUCKET = 256,
    MOST_KEY = 1024,
};

static bool fits_bucket(const char *at, const char *end)
{
    const char *first = at;
    size_t size = 0;

    while (first < end && *first == '*')
        first++;
    if (first == end || *first == '.') { /* a star must give the first letter */
        if (first == at)
            return false;
        size++;
    }
    for (; at < end && size <= MOST_BUCKET; size += *at++ != '*')
        if (!(*at >= 'a' && *at <= 'z') && !(*at >= '0' && *at <= '9') && !strchr(".-?*", *at))
            return false;
    return size <= MOST_BUCKET;
}

static bool fits_key(const char *at)
{
    for (size_t size = 0; size <= MOST_KEY; size++, at++) {
        size_t letters = 0, dots = 0, stars = 0;

        for (; *at && *at != '/'; at++) {
            stars += *at == '*';
            letters += *at != '*';
            dots += *at == '.';
        }

        bool needs_letter = letters == dots && dots <= 2;
        if (needs_letter && !stars)
            return false;
        size += letters + needs_letter;
        if (!*at)
            return size <= MOST_KEY;
    }
    return false;
}

/* A star may serve the pieces on both sides of it. */
static bool fits_rest(const char *rest, bool object)
{
    if (!object)
        return fits_bucket(rest, rest + strlen(rest));
    for (const char *cut = rest; *cut; cut++) {
        bool star = *cut == '*';

        if ((star ? cut[1] != '*' : *cut == '/' || *cut == '?') && fits_bucket(rest, cut + star) &&
            fits_key(cut + !star))
            return true;
    }
    return false;
}

/* reached[i] says whether the pattern so far can give the first i letters of the prefix. */
static bool fits(const char *pattern, bool object)
{
    const size_t size = strlen(PREFIX);
    bool reached[sizeof PREFIX] = {true};

    for (const char *at = pattern; *at; at++) {
        for (size_t i = 1; *at == '*' && i <= size; i++)
            reached[i] = reached[i] || reached[i - 1];
        if (at[0] == '*' && at[1] == '*')
            continue;
        if (reached[size] && fits_rest(at, object))
            return true;
        if (*at == '*')
            continue;
        for (size_t i = size; i > 0; i--)
            reached[i] = reached[i - 1] && (*at == '?' || *at == PREFIX[i - 1]);
        reached[0] = false;
    }
    return false;
}

bool reach_has_bucket(const char *pattern)
{
    return fits(pattern, false);
}

bool reach_has_object(const char *pattern)
{
    return fits(pattern, true);
}

/* What some actions take, or what some resources offer. */
struct kinds {
    bool bucket, object;
};

static struct kinds taken_by(const struct node *actions, bool negated)
{
    return (struct kinds){rules_list(actions, "s3:ListBucket", true) != negated,
                          rules_list(actions, "s3:GetObject", true) != negated ||
                              rules_list(actions, "s3:PutObject", true) != negated ||
                              rules_list(actions, "s3:DeleteObject", true) != negated};
}

static bool is_empty(struct kinds kinds)
{
    return !kinds.bucket && !kinds.object;
}

/* With `beside`, only the patterns that spell their bucket as it does. */
static bool offer(const struct node *resources, struct kinds kinds, const char *beside)
{
    EACH_OF (pattern, resources) {
        const char *text = pattern->text;
        size_t size = strcspn(text, "/");

        if (beside && (strcspn(beside, "/") != size || memcmp(beside, text, size) != 0))
            continue;
        if ((kinds.bucket && reach_has_bucket(text)) || (kinds.object && reach_has_object(text)))
            return true;
    }
    return false;
}

static struct slip mismatch(const struct node *place, struct kinds kinds)
{
    return (struct slip){place, kinds.object ? "objects, such as" : "a bucket, such as"};
}

static struct slip find_in(const struct node *statement)
{
    bool not_action = node_get(statement, "NotAction");
    bool not_resource = node_get(statement, "NotResource");
    const struct node *actions = node_get(statement, not_action ? "NotAction" : "Action");
    const struct node *resources = node_get(statement, not_resource ? "NotResource" : "Resource");
    struct kinds needed = taken_by(actions, not_action);
    bool denies = same_word(node_text(statement, "Effect"), "Deny");

    EACH_OF (pattern, actions)
        if (is_empty(taken_by(pattern, false)))
            return (struct slip){pattern, "action can never match"};
    if (is_empty(needed))
        return (struct slip){actions, "every action"};
    EACH_OF (pattern, resources) {
        if (!offer(pattern, (struct kinds){true, true}, NULL))
            return (struct slip){pattern, "resource can never match"};
        if (not_resource && pattern->text[pattern->size - 1] == '*' &&
            rules_list(pattern, PREFIX "A", false) && rules_list(pattern, PREFIX "B", false))
            return (struct slip){pattern, "every resource"};
    }
    /* A resource of the wrong kind is a slip only where it opens something. */
    EACH_OF (pattern, resources)
        if (denies != not_resource && !offer(resources, needed, pattern->text))
            return mismatch(pattern, needed);
    EACH_OF (pattern, actions)
        if (denies && !not_action && !not_resource &&
            !offer(resources, taken_by(pattern, false), NULL))
            return mismatch(pattern, taken_by(pattern, false));
    return (struct slip){0};
}

struct slip reach_find_slip(const struct node *policy)
{
    const struct node *statements = node_get(policy, "Statement");

    EACH_OF (statement, statements) {
        struct slip slip = find_in(statement);

        if (slip.place)
            return slip;
    }
    return (struct slip){0};
}
