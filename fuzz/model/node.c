#include "fuzz/model/node.h"

#include <math.h>

enum {
    DEEPEST = 32,
    MOST_KEYS = 256,
    MOST_VALUES = 10000,
    LONGEST_NUMBER = 63,
};

#define LARGEST_INTEGER ((INT64_C(1) << 53) - 1)

const char node_long_number[] = "a number that is too long";

struct reader {
    struct pool *pool;
    const char *at, *end;
    char *texts; /* decoded strings are never longer than their source */
    size_t values;
    bool long_number;
    const char *why;
};

static bool reject(struct reader *reader, const char *why)
{
    reader->why = why;
    return false;
}

static bool take(struct reader *reader, char letter)
{
    bool found = reader->at < reader->end && *reader->at == letter;

    reader->at += found;
    return found;
}

static bool take_word(struct reader *reader, const char *word)
{
    while (*word && take(reader, *word))
        word++;
    return !*word || reject(reader, "bad JSON syntax");
}

static void take_space(struct reader *reader)
{
    while (take(reader, ' ') || take(reader, '\t') || take(reader, '\n') || take(reader, '\r'))
        continue;
}

static bool take_between(struct reader *reader, int least, int most)
{
    bool found = reader->at < reader->end && (unsigned char)*reader->at >= least &&
                 (unsigned char)*reader->at <= most;

    reader->at += found;
    return found;
}

static bool take_digits(struct reader *reader)
{
    const char *start = reader->at;

    while (take_between(reader, '0', '9'))
        continue;
    return reader->at > start;
}

/* Four hexadecimal digits, or -1. */
static long take_unit(struct reader *reader)
{
    long unit = 0;

    for (int i = 0; i < 4; i++) {
        if (take_between(reader, '0', '9'))
            unit = unit * 16 + reader->at[-1] - '0';
        else if (take_between(reader, 'a', 'f') || take_between(reader, 'A', 'F'))
            unit = unit * 16 + (reader->at[-1] & 7) + 9;
        else
            return -1;
    }
    return unit;
}

static bool read_code_point(struct reader *reader)
{
    long code = take_unit(reader);

    if (code <= 0)
        return reject(reader, code ? "a bad escape" : "an escaped NUL");
    if (code >= 0xd800 && code < 0xe000) {
        long low = take_word(reader, "\\u") ? take_unit(reader) : -1;

        if (code >= 0xdc00 || low < 0xdc00 || low >= 0xe000)
            return reject(reader, "half of a surrogate pair");
        code = 0x10000 + (code & 0x3ff) * 0x400 + (low & 0x3ff);
    }

    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *reader->texts++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
    while (more-- > 0)
        *reader->texts++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return true;
}

static bool read_escape(struct reader *reader)
{
    for (const char *pair = "\"\"\\\\//b\bf\fn\nr\rt\t"; *pair; pair += 2) {
        if (take(reader, pair[0])) {
            *reader->texts++ = pair[1];
            return true;
        }
    }
    return take(reader, 'u') ? read_code_point(reader) : reject(reader, "a bad escape");
}

/* The table of well-formed byte sequences in the Unicode standard. */
static bool read_multibyte(struct reader *reader)
{
    static const int forms[][5] = {
        {0xc2, 0xdf, 0x80, 0xbf, 0}, {0xe0, 0xe0, 0xa0, 0xbf, 1}, {0xe1, 0xec, 0x80, 0xbf, 1},
        {0xed, 0xed, 0x80, 0x9f, 1}, {0xee, 0xef, 0x80, 0xbf, 1}, {0xf0, 0xf0, 0x90, 0xbf, 2},
        {0xf1, 0xf3, 0x80, 0xbf, 2}, {0xf4, 0xf4, 0x80, 0x8f, 2},
    };
    const char *start = reader->at;
    size_t form = 0;

    while (form < COUNT_OF(forms) && !take_between(reader, forms[form][0], forms[form][1]))
        form++;

    bool good = form < COUNT_OF(forms) && take_between(reader, forms[form][2], forms[form][3]);
    for (int i = 0; good && i < forms[form][4]; i++)
        good = take_between(reader, 0x80, 0xbf);
    while (start < reader->at)
        *reader->texts++ = *start++;
    return good || reject(reader, "bytes that no JSON string may hold");
}

static bool read_string(struct reader *reader, const char **text)
{
    *text = reader->texts;
    while (!take(reader, '"')) {
        if (take(reader, '\\')) {
            if (!read_escape(reader))
                return false;
        } else if (take_between(reader, 0x20, 0x7f)) {
            *reader->texts++ = reader->at[-1];
        } else if (!read_multibyte(reader)) {
            return false;
        }
    }
    *reader->texts++ = '\0';
    return true;
}

static bool read_number(struct reader *reader, struct node *node)
{
    bool negative = take(reader, '-');
    bool good = take(reader, '0') || take_digits(reader);
    const char *whole_end = reader->at;

    if (good && take(reader, '.'))
        good = take_digits(reader);
    if (good && (take(reader, 'e') || take(reader, 'E'))) {
        if (!take(reader, '-'))
            take(reader, '+');
        good = take_digits(reader);
    }

    size_t size = (size_t)(reader->at - node->start);
    reader->long_number |= size > LONGEST_NUMBER;
    if (!good || size > LONGEST_NUMBER)
        return good || reject(reader, "bad JSON syntax");
    if (reader->at == whole_end && size < 15 && !negative) {
        for (const char *digit = node->start; digit < whole_end; digit++)
            node->number = node->number * 10 + (*digit - '0');
        return true;
    }
    node->number = strtod(pool_copy(reader->pool, node->start, size), NULL);
    return isfinite(node->number) || reject(reader, "a number that is too large");
}

static struct node *read_value(struct reader *reader, unsigned depth);

static bool read_key(struct reader *reader, const struct node *object, const char **key)
{
    if (!take_word(reader, "\"") || !read_string(reader, key))
        return false;
    if (node_get(object, *key))
        return reject(reader, "a duplicate key");
    if (object->size == MOST_KEYS)
        return reject(reader, "too many keys");
    take_space(reader);
    return take_word(reader, ":");
}

static bool read_members(struct reader *reader, struct node *parent, unsigned depth)
{
    const char *closer = parent->kind == NODE_OBJECT ? "}" : "]";
    struct node **last = &parent->first;

    if (depth >= DEEPEST)
        return reject(reader, "nesting that is too deep");
    take_space(reader);
    if (take(reader, *closer))
        return true;
    do {
        const char *key = NULL;

        take_space(reader);
        const char *start = reader->at;
        if (parent->kind == NODE_OBJECT && !read_key(reader, parent, &key))
            return false;

        struct node *member = read_value(reader, depth + 1);
        if (!member)
            return false;
        member->key = key;
        member->member = start;
        member->parent = parent;
        parent->size++;
        *last = member;
        last = &member->next;
    } while (take(reader, ','));
    return take_word(reader, closer);
}

static bool read_content(struct reader *reader, struct node *node, unsigned depth)
{
    int first = reader->at < reader->end ? *reader->at : 0;

    if (take(reader, '"')) {
        node->kind = NODE_TEXT;
        bool good = read_string(reader, &node->text);
        node->size = (size_t)(reader->texts - node->text) - 1;
        return good;
    }
    if (take(reader, '{') || take(reader, '[')) {
        node->kind = first == '{' ? NODE_OBJECT : NODE_LIST;
        return read_members(reader, node, depth);
    }
    if (first == 't' || first == 'f' || first == 'n') {
        node->kind = first == 't' ? NODE_TRUE : first == 'f' ? NODE_FALSE : NODE_NULL;
        return take_word(reader, first == 't' ? "true" : first == 'f' ? "false" : "null");
    }
    node->kind = NODE_NUMBER;
    return read_number(reader, node);
}

static struct node *read_value(struct reader *reader, unsigned depth)
{
    struct node *node = pool_take(reader->pool, sizeof *node);

    take_space(reader);
    *node = (struct node){.text = "", .member = reader->at, .start = reader->at};
    if (++reader->values > MOST_VALUES) {
        reject(reader, "too many values");
        return NULL;
    }
    if (!read_content(reader, node, depth))
        return NULL;
    node->end = reader->at;
    take_space(reader);
    return node;
}

const struct node *node_parse(struct pool *pool, const char *bytes, size_t size, const char **why)
{
    struct reader reader = {pool, bytes, bytes + size, pool_take(pool, size + 1),
                            .why = "text after the value"};
    const struct node *root = read_value(&reader, 0);
    bool whole = root && reader.at == reader.end;

    if (why)
        *why = whole ? node_long_number : reader.why;
    return whole && !reader.long_number ? root : NULL;
}

const struct node *node_get(const struct node *object, const char *key)
{
    NODE_EACH (member, object)
        if (member->key && same_word(member->key, key))
            return member;
    return NULL;
}

const char *node_text(const struct node *object, const char *key)
{
    const struct node *member = node_get(object, key);

    return member ? member->text : "";
}

bool node_is_integer(const struct node *node, int64_t least, int64_t most)
{
    return node_is(node, NODE_NUMBER) && node->number >= (double)larger(least, -LARGEST_INTEGER) &&
           node->number <= (double)smaller(most, LARGEST_INTEGER) &&
           (double)(int64_t)node->number == node->number;
}

int64_t node_integer(const struct node *object, const char *key, int64_t otherwise)
{
    const struct node *member = node_get(object, key);

    return node_is_integer(member, INT64_MIN, INT64_MAX) ? (int64_t)member->number : otherwise;
}

bool node_equals(const struct node *a, const struct node *b)
{
    if (!a || !b)
        return (!a || a->size == 0) && (!b || b->size == 0);
    if (a->kind != b->kind || a->size != b->size || a->number != b->number ||
        !same_word(a->text, b->text))
        return false;

    const struct node *in_order = b->first;
    NODE_EACH (member, a) {
        const struct node *other = member->key ? node_get(b, member->key) : in_order;

        if (!other || !node_equals(member, other))
            return false;
        in_order = in_order->next;
    }
    return true;
}
