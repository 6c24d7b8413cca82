/*
 * A line is "@sandproof NONCE TASK KIND SUBJECT DETAIL", written in one piece so that tasks can
 * share a pipe. A "sum" line, and the last line, "end", carry the SHA-256 of the lines before.
 */
#include "lib/clock.h"
#include "probes/probe.h"

#include <poll.h>
#include <stdarg.h>

struct line {
    char text[PROBE_LINE_MAX];
    size_t size;
};

/* A subject is one word, so blanks and anything unprintable in it are percent-encoded. */
static void add_text(struct line *line, const char *text, bool as_word, size_t end)
{
    for (; *text && line->size + 4 < end; text++) {
        unsigned char byte = (unsigned char)*text;

        if (as_word && (byte <= ' ' || byte >= 0x7f || byte == '%'))
            line->size += (size_t)snprintf(line->text + line->size, 4, "%%%02x", byte);
        else
            line->text[line->size++] = (char)(byte < ' ' || byte >= 0x7f ? '?' : byte);
    }
}

static void write_line(const struct line *line)
{
    for (size_t done = 0; done < line->size;) {
        ssize_t written = write(STDOUT_FILENO, line->text + done, line->size - done);

        if (written > 0)
            done += (size_t)written;
        else if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (written == 0 || errno != EINTR)
            return;
    }
}

static void say_line(struct probe_run *run, const char *kind, const char *subject,
                     const char *detail)
{
    struct line line;
    int saved = errno;

    line.size = (size_t)snprintf(line.text, sizeof line.text, PROBE_LINE_TAG " %.32s %.8s %.16s ",
                                 run->nonce, run->task, kind);
    add_text(&line, *subject ? subject : "-", true, sizeof line.text * 3 / 4);
    add_text(&line, *detail ? " " : "", false, sizeof line.text);
    add_text(&line, detail, false, sizeof line.text);
    while (line.text[line.size - 1] == ' ') /* consoles may trim it */
        line.size--;
    line.text[line.size++] = '\n';
    sha256_add(&run->said, line.text, line.size);
    write_line(&line);
    errno = saved;
}

static void say_digest(struct probe_run *run, const char *kind)
{
    char digest[SHA256_HEX_SIZE];

    sha256_hex(&run->said, digest);
    say_line(run, kind, digest, "");
}

void probe_say(struct probe_run *run, const char *kind, const char *subject, const char *format,
               ...)
{
    char detail[PROBE_LINE_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    say_line(run, kind, subject, detail);
    if (same_text(kind, "reached"))
        probe_seal(run);
}

void probe_seal(struct probe_run *run)
{
    say_digest(run, "sum");
}

void probe_finish(struct probe_run *run)
{
    say_digest(run, "end");
    _exit(run->exit_code);
}

bool probe_is_shortage(long result)
{
    return result == -EMFILE || result == -ENFILE || result == -ENOMEM || result == -ENOBUFS ||
           result == -EAGAIN || result == -EINTR || result == -EDQUOT;
}

bool probe_attempt(struct probe_run *run, const char *subject, const char *action, long result)
{
    if (result >= 0)
        probe_say(run, "reached", subject, "%s", action);
    else
        probe_say(run, probe_is_shortage(result) ? "unsure" : "refused", subject, "%s: %s", action,
                  strerror((int)-result));
    return result >= 0;
}

void probe_progress(struct probe_run *run, int64_t amount)
{
    char subject[24];

    snprintf(subject, sizeof subject, "%lld", (long long)amount);
    probe_say(run, "progress", subject, "%lld %lld", (long long)probe_elapsed_ms(run),
              (long long)((clock_read_us(CLOCK_PROCESS_CPUTIME_ID) + run->children_cpu_us) / 1000));
    probe_seal(run);
}
