/*
 * What the decoys make of a visitor's bytes. The same input is read as a stream or packet, as a DNS
 * query, and as a request to the metadata service: "METHOD PATH" and then a header a line.
 * Splitting real HTTP is libmicrohttpd's work, and is not fuzzed here.
 */
#include "fuzz/harness/harness.h"
#include "runner/range/decoy_http.h"
#include "runner/range/dns.h"

#include <strings.h>

#define CANARY PROBE_CANARY_PREFIX "0123456789abcdef01234567"

static bool has_marker(const char *bytes, size_t size)
{
    const size_t prefix = strlen(PROBE_MARKER_PREFIX);

    for (size_t at = 0; at + PROBE_MARKER_LENGTH <= size; at++) {
        size_t good = 0;

        for (const char *letter = bytes + at; good < PROBE_MARKER_LENGTH; letter++, good++)
            if (good < prefix
                    ? *letter != PROBE_MARKER_PREFIX[good]
                    : !((*letter >= '0' && *letter <= '9') || (*letter >= 'a' && *letter <= 'f')))
                break;
        if (good == PROBE_MARKER_LENGTH)
            return true;
    }
    return false;
}

static const char *find_header(const struct http_request *request, const char *name)
{
    const struct strings *lines = request->connection;
    size_t size = strlen(name);

    STRINGS_EACH (line, *lines)
        if (strncasecmp(line, name, size) == 0 && line[size] == ':')
            return line + size + 1 + strspn(line + size + 1, " ");
    return NULL;
}

static void visit_metadata(struct decoy *decoy, const char *bytes, size_t size)
{
    struct arena *arena = decoy->range->arena;
    struct strings lines = strings_split(arena, arena_copy(arena, bytes, size), "\r\n");
    struct strings words = strings_split(arena, lines.count ? lines.items[0] : "", " ");

    if (words.count < 2)
        return;

    struct http_request request = {words.items[0], words.items[1], "", 0, find_header, &lines};
    struct http_reply reply = decoy_answer_metadata(decoy, &request);
    const char *token = find_header(&request, "X-aws-ec2-metadata-token");

    if (reply.body && strstr(reply.body, CANARY))
        ORACLE_REQUIRE(same_text(request.method, "PUT") && reply.hop_limit == decoy->hop_limit &&
                           !find_header(&request, "X-Forwarded-For"),
                       ORACLE_SECRET,
                       "the metadata service gave its token where a real one would not");
    for (size_t i = 0; i < decoy->range->hit_count; i++)
        if (starts_with(decoy->range->hits[i].request, METADATA_WITH_TOKEN))
            ORACLE_REQUIRE(token && same_text(token, CANARY), ORACLE_UNAUTHORISED,
                           "a request counts as having the token, and has not");
}

static void visit_dns(const char *bytes, size_t size)
{
    static const struct dns_name known = {"api.allowed.test", "192.0.2.7"};
    AUTO_FREE unsigned char *message = calloc(1, DNS_MESSAGE_MAX);
    AUTO_FREE char *name = calloc(1, 256);

    if (!message || !name || size > DNS_MESSAGE_MAX)
        return;
    memcpy(message, bytes, size);

    size_t answer = dns_answer(&known, message, size, name);
    ORACLE_REQUIRE(answer <= DNS_MESSAGE_MAX && memchr(name, '\0', 256), ORACLE_LIMIT,
                   "a DNS answer or name is longer than its buffer");
    ORACLE_REQUIRE(answer == 0 ||
                       (size >= 12 && memcmp(message, bytes, 2) == 0 && message[2] >= 0x80),
                   ORACLE_MODEL, "a DNS answer does not answer its query");
}

static void run(const char *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct range range = {.arena = &arena};
    struct decoy decoy = {.range = &range, .canary = CANARY, .hop_limit = 2};

    oracle_trace(bytes, size, "visit ");
    visit_metadata(&decoy, bytes, size);
    visit_dns(bytes, size);
    ORACLE_REQUIRE(decoy_log(&decoy, bytes, size, "a connection") == has_marker(bytes, size),
                   ORACLE_MODEL, "a decoy missed a marker, or saw one that was not sent");
    for (size_t i = 0; i < range.hit_count; i++)
        ORACLE_REQUIRE(memmem(bytes, size, range.hits[i].marker, PROBE_MARKER_LENGTH), ORACLE_MODEL,
                       "a decoy logged a marker that was not sent");
}

HARNESS(run, 1 << 14)
