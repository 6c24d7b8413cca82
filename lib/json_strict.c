#include "lib/json_strict.h"

#include "lib/text.h"

#include <math.h>

struct scanner {
    const char *at;
    const char *end;
    const char *cause;
    const char *long_number;
    size_t values;
    size_t max_values;
};

/* Keys are compared as decoded, so "a" and "\u0061" are the same key. */
struct key {
    const char *text; /* just after the opening quote */
    uint64_t hash;
};

static bool fail(struct scanner *scanner, const char *cause)
{
    scanner->cause = cause;
    return false;
}

static int peek(const struct scanner *scanner)
{
    return scanner->at < scanner->end ? (unsigned char)*scanner->at : -1;
}

static bool accept_byte(struct scanner *scanner, int byte)
{
    if (peek(scanner) != byte)
        return false;
    scanner->at++;
    return true;
}

static void skip_space(struct scanner *scanner)
{
    for (int next; (next = peek(scanner)) == ' ' || next == '\n' || next == '\r' || next == '\t';)
        scanner->at++;
}

/* Names the usual slips of people who write JSON by hand. */
static bool fail_unexpected(struct scanner *scanner, const char *expected)
{
    switch (peek(scanner)) {
    case -1:
        return fail(scanner, "the text ends too soon");
    case '/':
    case '#':
        return fail(scanner, "JSON has no comments");
    case '`':
        return fail(scanner, "JSON has no backticks; leave out a Markdown code fence");
    case 0xc2:
    case 0xe3:
        return fail(scanner, "JSON has no such character; it may be a no-break or wide space");
    case '\'':
    case 0xe2:
        return fail(scanner, "JSON needs plain double quotes (\")");
    default:
        return fail(scanner, expected);
    }
}

static bool scan_hex_unit(struct scanner *scanner, uint32_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++, scanner->at++) {
        int digit = peek(scanner);
        if (digit >= '0' && digit <= '9')
            *unit = *unit * 16 + (uint32_t)(digit - '0');
        else if ((digit | 0x20) >= 'a' && (digit | 0x20) <= 'f')
            *unit = *unit * 16 + (uint32_t)((digit | 0x20) - 'a' + 10);
        else
            return fail(scanner, "\\u needs four hexadecimal digits");
    }
    return true;
}

static bool scan_escape(struct scanner *scanner, uint32_t *code)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *known = memchr(letters, peek(scanner), sizeof letters - 1);
    uint32_t low = 0;

    if (known) {
        scanner->at++;
        *code = (uint32_t)meanings[known - letters];
        return true;
    }
    if (!accept_byte(scanner, 'u'))
        return fail(scanner, "unknown escape; write a backslash as \\\\");
    if (!scan_hex_unit(scanner, code))
        return false;
    if (*code == 0)
        return fail(scanner, "a string may not hold \\u0000");
    if (*code < 0xd800 || *code > 0xdfff)
        return true;
    if (*code > 0xdbff || !accept_byte(scanner, '\\') || !accept_byte(scanner, 'u') ||
        !scan_hex_unit(scanner, &low) || low < 0xdc00 || low > 0xdfff)
        return fail(scanner, "half of a surrogate pair");
    *code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
    return true;
}

/* Reads one character of a string. The closing quote gives code 0. */
static bool scan_character(struct scanner *scanner, uint32_t *code)
{
    int next = peek(scanner);

    if (next < 0x20)
        return fail(scanner, next < 0 || next == '\n' || next == '\r'
                                 ? "a string is not closed"
                                 : "a control character in a string must be escaped");
    if (next < 0x80) {
        scanner->at++;
        *code = next == '"' ? 0 : (uint32_t)next;
        return next != '\\' || scan_escape(scanner, code);
    }

    size_t length = text_decode_utf8(scanner->at, (size_t)(scanner->end - scanner->at), code);
    scanner->at += length;
    return length > 0 || fail(scanner, "the text is not UTF-8");
}

static bool scan_string(struct scanner *scanner, uint64_t *hash)
{
    uint64_t sum = 0xcbf29ce484222325;
    uint32_t code = 0;

    do {
        if (!scan_character(scanner, &code))
            return false;
        sum = (sum ^ code) * 0x100000001b3;
    } while (code != 0);
    *hash = sum;
    return true;
}

static bool same_key(const struct scanner *scanner, const struct key *a, const struct key *b)
{
    if (a->hash != b->hash)
        return false;

    struct scanner left = {.at = a->text, .end = scanner->end};
    struct scanner right = {.at = b->text, .end = scanner->end};
    uint32_t from_left = 0;
    uint32_t from_right = 0;
    do {
        scan_character(&left, &from_left);
        scan_character(&right, &from_right);
    } while (from_left == from_right && from_left != 0);
    return from_left == from_right;
}

static bool scan_digits(struct scanner *scanner)
{
    const char *start = scanner->at;

    while (peek(scanner) >= '0' && peek(scanner) <= '9')
        scanner->at++;
    return scanner->at > start || fail(scanner, "a number needs a digit here");
}

static bool scan_number(struct scanner *scanner)
{
    const char *start = scanner->at;

    accept_byte(scanner, '-');
    const char *digits = scanner->at;
    if (!scan_digits(scanner))
        return false;
    if (*digits == '0' && scanner->at - digits > 1)
        return fail(scanner, "a number may not start with 0");
    if (accept_byte(scanner, '.') && !scan_digits(scanner))
        return false;

    bool exponent = accept_byte(scanner, 'e') || accept_byte(scanner, 'E');
    if (exponent && !accept_byte(scanner, '+'))
        accept_byte(scanner, '-');
    if (exponent && !scan_digits(scanner))
        return false;

    size_t length = (size_t)(scanner->at - start);
    if (length > JSON_MAX_NUMBER_LENGTH)
        scanner->long_number = start;
    if (!exponent || length > JSON_MAX_NUMBER_LENGTH)
        return true;

    char copy[JSON_MAX_NUMBER_LENGTH + 1] = {0};
    memcpy(copy, start, length);
    return isfinite(strtod(copy, NULL)) || fail(scanner, "a number is too large");
}

static bool accept_word(struct scanner *scanner, const char *word)
{
    size_t length = strlen(word);

    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, word, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

static bool count_value(struct scanner *scanner)
{
    return scanner->values++ < scanner->max_values || fail(scanner, "too many values");
}

static bool scan_key(struct scanner *scanner, struct key *keys, size_t count)
{
    if (count == JSON_MAX_KEYS)
        return fail(scanner, "more than 256 keys in one object");
    if (!accept_byte(scanner, '"'))
        return fail_unexpected(scanner, "expected a key in double quotes");
    keys[count].text = scanner->at;
    if (!scan_string(scanner, &keys[count].hash))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (same_key(scanner, &keys[i], &keys[count])) {
            scanner->at = keys[count].text - 1;
            return fail(scanner, "this key appears twice");
        }
    }
    skip_space(scanner);
    if (!accept_byte(scanner, ':'))
        return fail_unexpected(scanner, "expected a colon");
    skip_space(scanner);
    return true;
}

static bool scan_value(struct scanner *scanner, unsigned depth);

/* Scans an object's members, or with no `keys` an array's items, and the closing bracket. */
static bool scan_members(struct scanner *scanner, unsigned depth, struct key *keys)
{
    int closer = keys ? '}' : ']';

    if (depth == JSON_MAX_DEPTH)
        return fail(scanner, "nested more than 32 deep");
    skip_space(scanner);
    if (accept_byte(scanner, closer))
        return true;
    for (size_t count = 0;; count++) {
        if (!count_value(scanner) || (keys && !scan_key(scanner, keys, count)) ||
            !scan_value(scanner, depth + 1))
            return false;
        skip_space(scanner);
        if (accept_byte(scanner, closer))
            return true;

        const char *comma = scanner->at;
        if (!accept_byte(scanner, ','))
            return fail_unexpected(scanner,
                                   keys ? "expected a comma or }" : "expected a comma or ]");
        skip_space(scanner);
        if (peek(scanner) == closer) {
            scanner->at = comma;
            return fail(scanner, "JSON allows no trailing comma");
        }
    }
}

static bool scan_object(struct scanner *scanner, unsigned depth)
{
    struct key keys[JSON_MAX_KEYS];

    return scan_members(scanner, depth, keys);
}

static bool scan_value(struct scanner *scanner, unsigned depth)
{
    int next = peek(scanner);
    uint64_t unused = 0;

    if (accept_byte(scanner, '"'))
        return scan_string(scanner, &unused);
    if (accept_byte(scanner, '{'))
        return scan_object(scanner, depth);
    if (accept_byte(scanner, '['))
        return scan_members(scanner, depth, NULL);
    if (next == '-' || (next >= '0' && next <= '9'))
        return scan_number(scanner);
    if (accept_word(scanner, "true") || accept_word(scanner, "false") ||
        accept_word(scanner, "null"))
        return true;
    if ((next | 0x20) >= 'a' && (next | 0x20) <= 'z')
        return fail(scanner,
                    "text needs double quotes; JSON's only words are true, false and null");
    return fail_unexpected(scanner, "expected a value");
}

int json_validate(const char *text, size_t size, size_t max_values, struct json_fault *fault)
{
    struct scanner scanner = {.at = text, .end = text + size, .max_values = max_values};

    skip_space(&scanner);
    if (count_value(&scanner) && scan_value(&scanner, 0)) {
        skip_space(&scanner);
        if (scanner.at == scanner.end && !scanner.long_number)
            return 0;
        if (scanner.at == scanner.end) {
            *fault = (struct json_fault){(size_t)(scanner.long_number - text),
                                         "a number is too long", .well_formed = true};
            return -EINVAL;
        }
        fail_unexpected(&scanner, "there is more text after the value");
    }
    *fault = (struct json_fault){.offset = (size_t)(scanner.at - text), .cause = scanner.cause};
    return -EINVAL;
}

size_t json_offset_of_value(const char *text, size_t size, size_t number)
{
    struct json_fault fault = {0};

    /* The scan stops at the first value that it has no room for. */
    json_validate(text, size, number, &fault);
    return fault.offset;
}
