/* Changes one value, key or member of a JSON text, by cutting and pasting where its nodes stand. */
#include "fuzz/mutator/internal.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

struct choice {
    struct draft *draft;
    const struct node *node;
    struct span value, member;
};

static const struct node *next_in_order(const struct node *node)
{
    if (node->first)
        return node->first;
    while (node && !node->next)
        node = node->parent;
    return node ? node->next : NULL;
}

/* With a key, only among the nodes that have it. */
static const struct node *choose(struct draft *draft, const struct node *root, const char *key)
{
    const struct node *chosen = NULL;
    size_t count = 0;

    for (const struct node *node = root; node; node = next_in_order(node))
        if ((!key || (node->key && same_word(node->key, key))) && draft_one_in(draft, ++count))
            chosen = node;
    return chosen;
}

/* Some JSON from this input or the other: the whole of it, or the end of a line. */
static const struct node *find_donor(struct draft *draft)
{
    bool own = !draft->other_size || draft->other_size > DRAFT_MOST || draft_one_in(draft, 2);
    const char *bytes = own ? draft->bytes : draft->other;
    size_t size = own ? draft->size : draft->other_size;
    const struct node *root = node_parse(draft_pool, bytes, size, NULL);
    struct span line = draft_line(draft, bytes, size);
    const char *brace = memchr(bytes + line.from, '{', line.to - line.from);

    return root || !brace ? root
                          : node_parse(draft_pool, brace, (size_t)(bytes + line.to - brace), NULL);
}

static bool borrow_value(const struct choice *choice)
{
    struct draft *draft = choice->draft;
    const struct node *donor =
        choose(draft, find_donor(draft), draft_one_in(draft, 4) ? NULL : choice->node->key);

    return donor &&
           draft_replace(draft, choice->value, donor->start, (size_t)(donor->end - donor->start));
}

static bool borrow_member(const struct choice *choice)
{
    struct draft *draft = choice->draft;
    const struct node *donor = choose(draft, find_donor(draft), NULL);

    return donor && choice->node->parent && !donor->key == !choice->node->key &&
           draft_write(draft, (struct span){choice->member.to, choice->member.to}, ",%.*s",
                       (int)(donor->end - donor->member), donor->member);
}

static bool use_vocabulary(const struct choice *choice)
{
    const char *value = words_value(choice->draft, choice->node->key);

    return value && draft_write(choice->draft, choice->value, "%s", value);
}

static bool use_oddity(const struct choice *choice)
{
    return draft_write(choice->draft, choice->value, "%s", words_oddity(choice->draft));
}

static bool change_number(const struct choice *choice)
{
    struct draft *draft = choice->draft;
    uint64_t number = draft_number(draft);

    if (!node_is_integer(choice->node, INT64_MIN, INT64_MAX))
        return false;
    if (draft_one_in(draft, 2)) /* near its old value, or equal to it once cut to fewer bits */
        number =
            (uint64_t)(int64_t)choice->node->number + (draft_one_in(draft, 4) ? -number : number);
    return draft_write(draft, choice->value, "%" PRId64 "%s", (int64_t)number,
                       draft_one_in(draft, 8) ? draft_pick(draft, ".0|.5|e0|e1|e-1") : "");
}

static bool pad_text(struct draft *draft, struct span inside)
{
    size_t size = (size_t)(1 << (6 + draft_below(draft, 7))) + draft_below(draft, 3) - 1;
    size_t missing = size > inside.to - inside.from ? size - (inside.to - inside.from) : 0;

    return draft_replace(draft, (struct span){inside.to, inside.to},
                         memset(pool_take(draft_pool, missing), 'A', missing), missing);
}

/* Names are often paths, and what matters to a path happens at its slashes. */
static bool add_segment(struct draft *draft, struct span inside, size_t at)
{
    while (at < inside.to && draft->bytes[at] != '/')
        at++;
    return draft_write(draft, (struct span){at, at}, "/%s", draft_pick(draft, "|.|..|a|*|%2e%2e"));
}

/* `inside` is what stands between the quotes. */
static bool edit_text(struct draft *draft, struct span inside)
{
    static const char *const pieces =
        "a|A|0|.|..|/|/../|/./|//|../|*|?|:|%2e|%2f|#|&|=|-| |${x}|\\'|\\\\|\\n|\\r\\n|\\/|\\u0000|"
        "\\u001b|\\u00e9|\\u2028|\\ud83d\\ude00|\\ud800|\\udc00|\\uZZZZ|\\x|\t|\x7f|\xc3\xa9|"
        "\xe2\x82\xac|\xf0\x9f\x98\x80|\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xff";
    size_t at = inside.from + draft_below(draft, inside.to - inside.from + 1);
    struct span letter = {at, at + (at < inside.to)};
    unsigned char old = (unsigned char)draft->bytes[at];

    switch (draft_below(draft, 14)) {
    case 0:
        return isalpha(old) && draft_write(draft, letter, "%c", old ^ 0x20);
    case 1:
        return at < inside.to && draft_write(draft, letter, "\\u%04x", old);
    case 2:
        return draft_replace(draft, (struct span){at, inside.to}, "", 0);
    case 3:
        return draft_replace(draft, letter, "", 0);
    case 4:
        return draft_one_in(draft, 2) && pad_text(draft, inside);
    case 5:
    case 6:
        return draft_write(draft, letter, "%s", draft_pick(draft, pieces));
    case 7:
    case 8:
        at = inside.to;
        break;
    case 9:
    case 10:
        return add_segment(draft, inside, at);
    default:
        break;
    }
    return draft_write(draft, (struct span){at, at}, "%s", draft_pick(draft, pieces));
}

static bool change_text(const struct choice *choice)
{
    return choice->node->kind == NODE_TEXT &&
           edit_text(choice->draft, (struct span){choice->value.from + 1, choice->value.to - 1});
}

/* One letter more or fewer, which a comparison of prefixes takes for the same. */
static bool make_alike(const struct choice *choice)
{
    size_t end = choice->value.to - 1;

    if (choice->node->kind != NODE_TEXT)
        return false;
    return choice->node->size > 0 && draft_one_in(choice->draft, 2)
               ? draft_replace(choice->draft, (struct span){end - 1, end}, "", 0)
               : draft_replace(choice->draft, (struct span){end, end}, "a", 1);
}

static bool change_key(const struct choice *choice)
{
    struct span inside = {choice->member.from + 1, choice->value.from};

    if (!choice->node->key)
        return false;
    while (choice->draft->bytes[--inside.to] != '"')
        continue;
    return draft_one_in(choice->draft, 3)
               ? draft_write(choice->draft, inside, "%s", words_key(choice->draft))
               : edit_text(choice->draft, inside);
}

static bool add_member(const struct choice *choice)
{
    const char *key = words_key(choice->draft);

    return choice->node->key &&
           draft_write(choice->draft, (struct span){choice->member.to, choice->member.to},
                       ",\"%s\":%s", key, words_value(choice->draft, key));
}

static bool remove_member(const struct choice *choice)
{
    const struct node *node = choice->node;
    struct span span = choice->member;

    if (node->next)
        span.to = (size_t)(node->next->member - choice->draft->bytes);
    else if (node->parent && node->parent->first != node)
        while (choice->draft->bytes[--span.from] != ',')
            continue;
    return node->parent && draft_replace(choice->draft, span, "", 0);
}

/* The copy stands before a sibling. Half of the time its key is then spelt in another way. */
static bool double_member(const struct choice *choice)
{
    struct draft *draft = choice->draft;
    const struct node *node = choice->node;
    const struct node *sibling = node_first(node->parent);
    struct choice copy = *choice;

    if (!sibling)
        return false;
    while (sibling->next && draft_one_in(draft, 2))
        sibling = sibling->next;
    copy.member.from = (size_t)(sibling->member - draft->bytes);
    copy.value.from = copy.member.from + (size_t)(node->start - node->member);
    if (!draft_write(draft, (struct span){copy.member.from, copy.member.from}, "%.*s,",
                     (int)(node->end - node->member), node->member))
        return false;
    if (draft_one_in(draft, 2))
        change_key(&copy);
    return true;
}

/* Very wide or very deep. */
static bool grow(const struct choice *choice)
{
    struct draft *draft = choice->draft;
    const struct node *node = choice->node;
    size_t count = (size_t)(1 << draft_below(draft, 9)) + draft_below(draft, 3) - 1;
    char *text = pool_take(draft_pool, 16 * (count + 1));
    int size = 0;

    if (!node->parent || draft_one_in(draft, 2)) {
        memset(text, '[', count);
        memset(text + count, ']', count);
        return draft_write(draft, choice->value, "%.*s%.*s%.*s", (int)count, text,
                           (int)(node->end - node->start), node->start, (int)count, text + count);
    }
    for (unsigned i = 0; i < count; i++)
        size += snprintf(text + size, 16, node->key ? ",\"%x\":0" : ",\"%x\"", i);
    return draft_replace(draft, (struct span){choice->member.to, choice->member.to}, text,
                         (size_t)size);
}

static bool add_litter(const struct choice *choice)
{
    size_t at = draft_one_in(choice->draft, 2) ? choice->member.from : choice->member.to;

    return draft_write(choice->draft, (struct span){at, at}, "%s",
                       draft_pick(choice->draft, " |\t|\r|\f|\x01|,|{}|/**/|\xef\xbb\xbf"));
}

static bool is_envelope(const struct node *node)
{
    return !node->parent ||
           (node->key && (same_word(node->key, "v") || same_word(node->key, "id") ||
                          same_word(node->key, "op")));
}

bool values_change(struct draft *draft, struct span json)
{
    static bool (*const changes[])(const struct choice *) = {
        use_vocabulary, use_vocabulary, use_vocabulary, borrow_value, borrow_value,
        borrow_member,  change_text,    change_text,    change_text,  change_text,
        change_number,  change_number,  use_oddity,     change_key,   add_member,
        remove_member,  double_member,  add_litter,     make_alike,
    };
    const struct node *root =
        node_parse(draft_pool, draft->bytes + json.from, json.to - json.from, NULL);
    size_t mark = draft_pool->used;

    for (int tries = 0; root && tries < 8; tries++, draft_pool->used = mark) {
        const struct node *node = choose(draft, root, NULL);

        /* Nearly any change to a request's first members ends in the same refusal. */
        for (int again = 0; again < 2 && is_envelope(node); again++)
            node = choose(draft, root, NULL);

        size_t end = (size_t)(node->end - draft->bytes);
        const struct choice choice = {draft,
                                      node,
                                      {(size_t)(node->start - draft->bytes), end},
                                      {(size_t)(node->member - draft->bytes), end}};

        if (draft_one_in(draft, 128) ? grow(&choice)
                                     : changes[draft_below(draft, COUNT_OF(changes))](&choice))
            return true;
    }
    return false;
}
