#include "runner/target/version.h"

#include "lib/clock.h"
#include "runner/plan/settings.h"
#include "runner/target/capture.h"
#include "runner/target/redact.h"

enum {
    LONGEST_VERSION = 200
};

const char *version_ask(struct session *session)
{
    struct arena *arena = session->arena;
    struct strings command =
        template_expand_all(arena, session->variables,
                            settings_fill_in(arena, session->target->document.root, "version"));
    struct capture *prints = arena_take(arena, sizeof *prints);
    struct child *child = arena_take(arena, sizeof *child);
    AUTO_CLOSE int output = command.count ? capture_open(prints, &session->range->loop) : -1;

    if (output < 0)
        return "";
    if (child_start(session->range, (struct child_request){command, -1, output, -1, true}, child) ==
        0)
        child_wait(session->range, child, clock_now_ms() + session->target->start_ms);
    child_kill(child);
    capture_drain(prints);
    capture_close(prints);

    const char *text = child->ended && child->status == 0
                           ? redact_words(session->range, buffer_text(&prints->text))
                           : "";
    return arena_copy(arena, text,
                      (size_t)smaller((int64_t)strcspn(text, "\r\n"), LONGEST_VERSION));
}
