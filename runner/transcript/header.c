/* Reads the lines that a pack prints for itself. */
#include "runner/transcript/transcript.h"

#include "lib/base64.h"

#include <stdio.h>

#define MORE_THAN_ONE_RUN "it holds lines of more than one run of a pack; judge each by itself"

enum {
    MOST_TASKS = 1000
};

static const struct field task_fields[] = {
    {"check", FIELD_TEXT, .required = true},
    {"options", FIELD_INTEGER, .required = true, .least = 0, .most = 100000},
    {0},
};

static const struct field header_fields[] = {
    FIELD_FORMAT(1),
    {"plan", FIELD_OBJECT, .required = true},
    {"planName", FIELD_TEXT, .required = true},
    {"planWritten", FIELD_FLAG},
    {"only", FIELD_TEXT, .list = true},
    {"intrusive", FIELD_FLAG},
    {"language", FIELD_TEXT},
    {"madeAtMs", FIELD_INTEGER, .least = 1, .most = JSON_MAX_INTEGER},
    {"tasks", FIELD_OBJECT, .required = true, .list = true, .fields = task_fields},
    {0},
};

struct pack_line {
    char nonce[PROBE_NONCE_DIGITS + 2];
    char kind[8];
    char value[128];
    char extra[8];
};

/* Pasted text often lacks its last line end. Any other exit code may be the start of a longer. */
static bool is_whole_ending(const char *text)
{
    return text_is_like(text, "* exit +([0-9]) @(0|[0-9][0-9][0-9])*( )");
}

/* A log may put its own words before a line. Moves *at past the line that it returns. */
static bool next_line(const struct transcript *transcript, const char **at, struct pack_line *line)
{
    const char *end = transcript->text + transcript->size;

    while ((*at = memmem(*at, (size_t)(end - *at), TRANSCRIPT_TAG " ", sizeof TRANSCRIPT_TAG))) {
        char text[256] = "";

        *at += sizeof TRANSCRIPT_TAG;
        memcpy(text, *at, (size_t)smaller(end - *at, sizeof text - 1));

        char *newline = strchr(text, '\n');
        if (newline)
            *newline = '\0';
        else if (*at + strlen(text) != end || !is_whole_ending(text))
            continue;
        *line = (struct pack_line){0};
        if (sscanf(text, "%17s %7s %127s %7s", line->nonce, line->kind, line->value, line->extra) >=
            3)
            return true;
    }
    return false;
}

int transcript_exit_code(const struct transcript *transcript, int task)
{
    struct pack_line line;

    for (const char *at = transcript->text; next_line(transcript, &at, &line);)
        if (same_text(line.nonce, transcript->nonce) && same_text(line.kind, "exit") &&
            strtol(line.value, NULL, 10) == task && line.extra[0])
            return (int)(strtol(line.extra, NULL, 10) & 0xff);
    return -1;
}

static bool holds_output_before(const struct transcript *transcript, const char *at)
{
    char start[64];
    size_t size = (size_t)(at - transcript->text);
    struct pack_line line;
    const char *first = transcript->text;

    snprintf(start, sizeof start, PROBE_LINE_TAG " %s ", transcript->nonce);
    return memmem(transcript->text, size, start, strlen(start)) ||
           (next_line(transcript, &first, &line) && first < at);
}

/* Returns why there is no header to believe, or NULL. */
static const char *gather_header(struct arena *arena, struct transcript *transcript,
                                 struct buffer *header)
{
    AUTO_BUFFER struct buffer pieces = BUFFER_WITH_LIMIT(PACK_MOST_BYTES);
    char digest[SHA256_HEX_SIZE] = "";
    struct pack_line line;
    bool sound = false;

    for (const char *at = transcript->text; next_line(transcript, &at, &line);) {
        if (!transcript->nonce)
            transcript->nonce = arena_format(arena, "%s", line.nonce);
        if (!same_text(line.nonce, transcript->nonce) || (same_text(line.kind, "head") && sound))
            return MORE_THAN_ONE_RUN;
        /* Whatever is judged must come after the header that says what it is. */
        if (same_text(line.kind, "head") && pieces.size == 0 && holds_output_before(transcript, at))
            return MORE_THAN_ONE_RUN;
        if (same_text(line.kind, "head") && buffer_append_text(&pieces, line.value) < 0)
            break;
        if (same_text(line.kind, "sum") && !digest[0]) {
            sha256_hex_of(buffer_text(&pieces), pieces.size, digest);
            sound = same_text(digest, line.value);
        }
    }
    if (!transcript->nonce)
        return "it is no transcript of a pack: no line holds \"" TRANSCRIPT_TAG "\". If the "
               "service wraps a job's output, as in JSON, unwrap it first";
    if (!sound || base64_decode(header, buffer_text(&pieces), pieces.size) < 0)
        return "its first lines, which say what was packed, were lost or changed; or it is the "
               "pack itself, or a job's output that is still wrapped, as in JSON";
    return NULL;
}

int transcript_open(struct arena *arena, const char *name, const char *text, size_t size,
                    struct transcript *transcript, struct problem *problem)
{
    AUTO_BUFFER struct buffer header = BUFFER_WITH_LIMIT(PACK_MOST_BYTES);

    *transcript = (struct transcript){.text = text, .size = size};

    const char *fault = gather_header(arena, transcript, &header);
    if (fault)
        return problem_set(problem, -EINVAL, "%s: %s", name, fault);

    int result = document_parse(&transcript->header, arena_format(arena, "the header of %s", name),
                                buffer_text(&header), header.size, header_fields, problem);
    if (result < 0)
        return result;
    arena_own_document(arena, &transcript->header);
    if (cJSON_GetArraySize(json_get(transcript->header.root, "tasks")) > MOST_TASKS)
        return problem_set(problem, -E2BIG, "%s: more than %d probes", name, MOST_TASKS);
    return 0;
}
