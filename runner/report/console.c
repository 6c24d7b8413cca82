#include "runner/report/console.h"

#include "lib/text.h"

#include <sys/ioctl.h>

enum {
    LONGEST_TEXT = 1 << 20,
    NARROWEST = 60,
    WIDEST = 120,
    BAR_WIDTH = 24,
};

enum colour console_colour_of(enum verdict verdict)
{
    static const enum colour colours[VERDICT_COUNT] = {
        [VERDICT_HELD] = COLOUR_GREEN,    [VERDICT_SKIPPED] = COLOUR_FAINT,
        [VERDICT_WAIVED] = COLOUR_YELLOW, [VERDICT_UNPROVEN] = COLOUR_YELLOW,
        [VERDICT_BROKEN] = COLOUR_RED,    [VERDICT_BREACHED] = COLOUR_RED};

    return colours[verdict];
}

static bool is_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");

    return isatty(fileno(stream)) && !(terminal && same_text(terminal, "dumb"));
}

static void print_text(FILE *stream, enum colour colour, const char *text, size_t size)
{
    static const char *const codes[] = {"", "1", "2", "1;31", "32", "33"};
    AUTO_BUFFER struct buffer safe = BUFFER_WITH_LIMIT(6 * LONGEST_TEXT);

    text_append_printable(&safe, text, size, "");
    if (colour != COLOUR_NONE && !getenv("NO_COLOR") && is_terminal(stream))
        fprintf(stream, "\033[%sm%s\033[0m", codes[colour], buffer_text(&safe));
    else
        fputs(buffer_text(&safe), stream);
}

void console_print(FILE *stream, enum colour colour, const char *format, ...)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LONGEST_TEXT);
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    print_text(stream, colour, buffer_text(&text), text.size);
}

void console_end_line(FILE *stream)
{
    fputc('\n', stream);
}

void console_wrap(FILE *stream, int indent, const char *text)
{
    struct winsize window = {0};
    bool wraps = ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col >= NARROWEST;
    size_t room = (size_t)larger(smaller(window.ws_col, WIDEST) - indent - 1, 20);

    /* In a file or a pipe a line stays whole, for grep. */
    while (wraps && strlen(text) > room) {
        const char *blank = memrchr(text, ' ', room + 1);

        if (!blank && !(blank = strchr(text, ' ')))
            break;
        print_text(stream, COLOUR_NONE, text, (size_t)(blank - text));
        fprintf(stream, "\n%*s", indent, "");
        text = blank + 1;
    }
    print_text(stream, COLOUR_NONE, text, strlen(text));
    console_end_line(stream);
}

void console_complain(const char *format, ...)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LONGEST_TEXT);
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    fflush(stdout);
    console_print(stderr, COLOUR_NONE, "sandproof: %s", buffer_text(&text));
    console_end_line(stderr);
}

void console_progress(size_t done, size_t total)
{
    static const char bar[BAR_WIDTH + 1] = "########################";

    if (!is_terminal(stderr))
        return;
    if (done >= total)
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + 24, "");
    else
        fprintf(stderr, "\r[%-*.*s] %zu of %zu", BAR_WIDTH, (int)(done * BAR_WIDTH / total), bar,
                done, total);
}
