#include "runner/target/capture.h"

#include <fcntl.h>

enum {
    KEPT_BYTES = 64 << 10,
    FLOOD_BYTES = 16 << 20,
    READS_TO_DRAIN = 32,
    SUMMARY_LINES = 3,
    SUMMARY_BYTES = 400,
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

static bool read_some(struct capture *capture)
{
    char bytes[65536];
    ssize_t size = read(capture->watcher.fd, bytes, sizeof bytes);

    if (size < 0 && errno == EAGAIN)
        return false;
    if (size > 0 && capture->take)
        capture->take(capture->owner, bytes, (size_t)size);
    else if (size > 0)
        buffer_append_capped(&capture->text, bytes, (size_t)size);
    capture->total_bytes += size > 0 ? (size_t)size : 0;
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
    capture->watcher = (struct watcher){ends[0], on_ready, capture};

    int result = loop_watch(loop, &capture->watcher, EPOLLIN);
    return result < 0 ? result : take_fd(&theirs);
}

const char *capture_summary(struct arena *arena, const struct capture *capture)
{
    const char *text = buffer_text(&capture->text);
    struct strings lines =
        strings_split(arena, arena_copy(arena, text, strnlen(text, SUMMARY_BYTES)), "\r\n");

    if (lines.count > SUMMARY_LINES)
        lines.items[lines.count = SUMMARY_LINES] = NULL;
    return strings_join(arena, lines, " / ");
}
