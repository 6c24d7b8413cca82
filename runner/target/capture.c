#include "runner/target/capture.h"

#include "runner/target/redact.h"

#include <fcntl.h>

enum {
    KEPT_BYTES = 64 << 10,
    FLOOD_BYTES = 16 << 20,
    READS_TO_DRAIN = 32,
    SUMMARY_BYTES = 1500,
    ERROR_LINES = 2,
};

bool capture_is_flooded(const struct capture *capture)
{
    return capture->total_bytes > FLOOD_BYTES;
}

void capture_close(struct capture *capture)
{
    if (capture->loop)
        loop_close_watcher(capture->loop, &capture->watcher);
}

void capture_add(struct capture *capture, const char *bytes, size_t size)
{
    struct buffer *last = &capture->last;
    size_t tail = (size_t)smaller((int64_t)size, KEPT_BYTES);

    if (capture->take)
        capture->take(capture->owner, bytes, size);
    capture->total_bytes += size;
    buffer_append_capped(&capture->text, bytes, size);
    buffer_append(last, bytes + size - tail, tail);
    if (last->size > KEPT_BYTES)
        buffer_consume(last, last->size - KEPT_BYTES);
}

static bool read_some(struct capture *capture)
{
    char bytes[65536];
    ssize_t size = read(capture->watcher.fd, bytes, sizeof bytes);

    if (size < 0 && errno == EAGAIN)
        return false;
    if (size > 0)
        capture_add(capture, bytes, (size_t)size);
    if (size <= 0 || capture_is_flooded(capture))
        capture_close(capture);
    return capture->watcher.fd >= 0;
}

static void on_ready(struct watcher *watcher)
{
    read_some(watcher->owner);
}

void capture_drain(struct capture *capture)
{
    for (int i = 0;
         capture->loop && capture->watcher.fd >= 0 && i < READS_TO_DRAIN && read_some(capture); i++)
        continue;
}

int capture_open(struct capture *capture, struct loop *loop)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return negative_errno();

    AUTO_CLOSE int theirs = ends[1];
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    capture->loop = loop;
    capture->text = BUFFER_WITH_LIMIT(KEPT_BYTES);
    capture->last = BUFFER_WITH_LIMIT(4 * KEPT_BYTES);
    capture->watcher = (struct watcher){ends[0], on_ready, capture};

    int result = loop_watch(loop, &capture->watcher, EPOLLIN);
    return result < 0 ? result : take_fd(&theirs);
}

/* A script's last words say why it stopped, and a stack trace has its cause before the frames. */
const char *capture_summary(const struct range *range, const struct capture *capture)
{
    struct arena *arena = range->arena;
    const char *text = buffer_text(capture->last.size ? &capture->last : &capture->text);

    /* Part of a line could be part of a secret, which would not be known. */
    if (capture->total_bytes > KEPT_BYTES)
        text = strchrnul(text, '\n');

    struct strings lines = strings_split(arena, redact_words(range, text), "\r\n");
    struct strings kept = {0};
    size_t tail = lines.count;
    size_t errors = 0;

    for (size_t bytes = 0;
         tail > 0 && (bytes += strlen(lines.items[tail - 1]) + 3) <= SUMMARY_BYTES;)
        tail--;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t");
        size_t excess = (size_t)larger((int64_t)strlen(line) - SUMMARY_BYTES, 0);

        if (i >= tail || i + 1 == lines.count ||
            (strcasestr(line, "error") && errors++ < ERROR_LINES))
            strings_add(arena, &kept, excess ? arena_format(arena, "...%s", line + excess) : line);
        else if (kept.count == 0 || !same_text(kept.items[kept.count - 1], "..."))
            strings_add(arena, &kept, "...");
    }
    return strings_join(arena, kept, " / ");
}
