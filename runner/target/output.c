#include "runner/target/output.h"

#include <stdio.h>

#define HOSTED_TAG PROBE_LINE_TAG "-hosted"
#define KERNEL_TAG PROBE_LINE_TAG "-kernel "

enum {
    MOST_LINES = 4096,   /* of one task */
    MOST_KEPT = 2 << 20, /* bytes of one launch */
};

void output_expect(struct output *output, int number, size_t options)
{
    output->tasks =
        arena_grow(output->arena, output->tasks, output->task_count, sizeof *output->tasks);

    struct task_output *task = &output->tasks[output->task_count++];
    *task = (struct task_output){.number = number, .options = options};
    sha256_start(&task->said);
}

static struct task_output *find_task(const struct output *output, long number)
{
    for (size_t i = 0; i < output->task_count; i++)
        if (output->tasks[i].number == number)
            return &output->tasks[i];
    return NULL;
}

const struct task_output *output_task(const struct output *output, int number)
{
    return find_task(output, number);
}

static void spoil(struct task_output *task, const char *fault)
{
    task->whole = false;
    if (!task->fault)
        task->fault = fault;
}

static const char *decode_subject(struct arena *arena, const char *word)
{
    char *decoded = arena_copy(arena, word, strlen(word));
    char *next = decoded;

    for (; *word; word++) {
        *next = *word;
        if (*word == '%' && strspn(word + 1, "0123456789abcdefABCDEF") >= 2 &&
            !starts_with(word, "%00")) {
            *next = (char)strtol((char[]){word[1], word[2], '\0'}, NULL, 16);
            word += 2;
        }
        next++;
    }
    *next = '\0';
    return decoded;
}

static void add_to_digests(struct task_output *task, const char *bytes, size_t size)
{
    sha256_add(&task->said, bytes, size);
    for (size_t i = 0; i < size; i++) {
        task->sums[0] = (task->sums[0] * 257 + (unsigned char)bytes[i]) % 4294967291;
        task->sums[1] = (task->sums[1] * 263 + (unsigned char)bytes[i]) % 4294967279;
    }
}

static void check_digest(struct task_output *task, const char *digest, bool last)
{
    char expected[SHA256_HEX_SIZE];

    if (strlen(digest) == 16)
        snprintf(expected, sizeof expected, "%08x%08x", (unsigned)task->sums[0],
                 (unsigned)task->sums[1]);
    else
        sha256_hex(&task->said, expected);
    if (task->count == 0 || !same_text(digest, expected))
        spoil(task, "lines of the probe's output were lost or changed");
    if (task->fault)
        return;
    task->sealed = task->count;
    task->whole = last;
}

static enum line_kind kind_of(const char *word)
{
    static const char *const words[] = {"",      "start", "canary", "reached", "refused",
                                        "works", "fails", "unsure", "seen",    "progress"};
    enum line_kind kind = LINE_PROGRESS;

    while (kind > LINE_OTHER && !same_text(word, words[kind]))
        kind--;
    return kind;
}

/* Every C library has these words for those errors. */
static enum fate fate_of(const char *detail)
{
    static const char *const answers[] = {"Connection refused", "Connection reset",
                                          "No route to host", "Host is unreachable"};

    for (size_t i = 0; !strstr(detail, PROBE_SILENCE) && i < COUNT_OF(answers); i++)
        if (strstr(detail, answers[i]))
            return FATE_TURNED_AWAY;
    return strstr(detail, PROBE_SILENCE) ? FATE_SILENCE : FATE_UNSENT;
}

static void keep_line(struct output *output, struct task_output *task, struct output_line line,
                      size_t size)
{
    char options[24];

    snprintf(options, sizeof options, "%zu", task->options);
    if ((task->count == 0) != (line.kind == LINE_START))
        spoil(task, task->count ? "the probe ran more than once"
                                : "the first lines of the probe's output were lost");
    else if (task->count == 0 && !same_text(line.subject, options))
        spoil(task, "the probe did not get the arguments that it was given");
    if (task->count == MOST_LINES || (output->kept_bytes += size + 128) > MOST_KEPT) {
        spoil(task, "the probe's output was too long");
        return;
    }
    task->lines = arena_grow(output->arena, task->lines, task->count, sizeof line);
    task->lines[task->count++] = (struct output_line){
        .kind = line.kind,
        .word = arena_copy(output->arena, line.word, strlen(line.word)),
        .route = arena_copy(
            output->arena, line.detail,
            strstr(line.detail, ": ") ? (size_t)(strstr(line.detail, ": ") - line.detail) : 0),
        .fate = fate_of(line.detail),
        .subject = decode_subject(output->arena, line.subject),
        .detail = arena_copy(output->arena, line.detail, strlen(line.detail)),
    };
}

static const char *next_word(char **rest)
{
    return *rest ? strsep(rest, " ") : "";
}

static void take_tagged(struct output *output, const char *text, size_t size)
{
    char copy[sizeof output->partial + 1];
    char *rest = memcpy(copy, text, size);
    char *end = NULL;

    copy[size] = '\0';
    next_word(&rest);
    if (!same_text(next_word(&rest), output->nonce)) {
        output->foreign = true;
        return;
    }

    const char *number = next_word(&rest);
    struct task_output *task = find_task(output, strtol(number, &end, 10));
    if (!task || end == number || *end)
        return;

    struct output_line line = {.word = next_word(&rest)};
    line.kind = kind_of(line.word);
    line.subject = next_word(&rest);
    line.detail = rest ? rest : "";
    if (task->whole)
        spoil(task, "the probe's output went on after its end");
    if (same_text(line.word, "sum") || same_text(line.word, "end"))
        check_digest(task, line.subject, same_text(line.word, "end"));
    else
        keep_line(output, task, line, size);
    add_to_digests(task, text, size);
    add_to_digests(task, "\n", 1);
}

static void take_word_of_pack(struct output *output, const char *text, size_t size)
{
    const char *kernel = memmem(text, size, KERNEL_TAG, strlen(KERNEL_TAG));
    const char *ending = memmem(text, size, PROBE_EXIT_TAG, strlen(PROBE_EXIT_TAG));

    if (ending) {
        char digits[8] = "";

        ending += strlen(PROBE_EXIT_TAG);
        snprintf(digits, sizeof digits, "%.*s", (int)(text + size - ending), ending);
        output->told_exit = true;
        output->exit_code = (int)smaller(larger(strtol(digits, NULL, 10), 0), 255);
    }
    if (memmem(text, size, HOSTED_TAG, strlen(HOSTED_TAG)))
        output->hosted = true;
    if (kernel) {
        kernel += strlen(KERNEL_TAG);
        snprintf(output->kernel, sizeof output->kernel, "%.*s", (int)(text + size - kernel),
                 kernel);
    }
}

/* A console pads lines and ends them with CR LF, and a log puts its own words before them. */
static void take_line(struct output *output, const char *text, size_t size)
{
    while (size > 0 && (text[size - 1] == '\r' || text[size - 1] == ' '))
        size--;

    if (output->sought && memmem(text, size, output->sought, strlen(output->sought)))
        output->sighted = true;

    take_word_of_pack(output, text, size);

    const char *tag = memmem(text, size, PROBE_LINE_TAG " ", strlen(PROBE_LINE_TAG " "));
    if (tag)
        take_tagged(output, tag, size - (size_t)(tag - text));
    else if (!output->stray[0] && size > 0 &&
             !memmem(text, size, PROBE_LINE_TAG, strlen(PROBE_LINE_TAG)))
        snprintf(output->stray, sizeof output->stray, "%.*s", (int)size, text);
}

static void add_to_line(struct output *output, const char *bytes, size_t size)
{
    const size_t capacity = sizeof output->partial;

    if (size > capacity) {
        bytes += size - capacity;
        size = capacity;
    }
    if (output->partial_size + size > capacity) {
        size_t dropped = output->partial_size + size - capacity;

        output->partial_size -= dropped;
        memmove(output->partial, output->partial + dropped, output->partial_size);
    }
    memcpy(output->partial + output->partial_size, bytes, size);
    output->partial_size += size;
}

void output_feed(struct output *output, const char *bytes, size_t size)
{
    output->total_bytes += size;
    while (size > 0) {
        const char *newline = memchr(bytes, '\n', size);
        const char *quoted = output->is_source
                                 ? memchr(bytes, '\\', newline ? (size_t)(newline - bytes) : size)
                                 : NULL;

        newline = quoted ? quoted : newline; /* and its n goes before the next line's tag */

        size_t step = newline ? (size_t)(newline - bytes) : size;

        add_to_line(output, bytes, step);
        if (!newline)
            return;
        take_line(output, output->partial, output->partial_size);
        output->partial_size = 0;
        bytes += step + 1;
        size -= step + 1;
    }
}

bool output_has_started(const struct output *output)
{
    for (size_t i = 0; i < output->task_count; i++)
        if (output->tasks[i].count > 0)
            return true;
    return false;
}

bool output_is_whole(const struct output *output)
{
    for (size_t i = 0; i < output->task_count; i++)
        if (!output->tasks[i].whole)
            return false;
    return true;
}

const struct output_line *output_find(const struct task_output *task, enum line_kind kind)
{
    OUTPUT_EACH_SEALED (line, task)
        if (line->kind == kind)
            return line;
    return NULL;
}
