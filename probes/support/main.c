/* Picks the probe by the name that the program was called by, checks its options, and runs it. */
#include "lib/clock.h"
#include "probes/support/internal.h"

#include <signal.h>
#include <sys/prctl.h>

enum {
    DEFAULT_LIFETIME_MS = 10000,
    LONGEST_LIFETIME_MS = 3600000,
};

static const char common_usage[] = "--max-ms=N  end by itself after this long (default 10000)\n"
                                   "--nonce=HEX  the launch that the output belongs to\n"
                                   "--task=N  the check that the output belongs to\n";

extern const struct probe *const __start_probes[];
extern const struct probe *const __stop_probes[];

const struct probe *probe_find(const char *name)
{
    for (const struct probe *const *entry = __start_probes; entry < __stop_probes; entry++)
        if (same_text((*entry)->name, name))
            return *entry;
    return NULL;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static bool usage_lists(const char *usage, const char *option)
{
    for (const char *line = usage; *line; line = next_line(line))
        if (strncmp(line, option, strcspn(line, "=") + 1) == 0)
            return true;
    return false;
}

static void print_usage(const char *usage)
{
    for (const char *line = usage; *line; line = next_line(line)) {
        int option = (int)strcspn(line, " ");
        printf("  %-26.*s%.*s\n", option, line, (int)strcspn(line, "\n") - option, line + option);
    }
}

static int print_help(const struct probe *probe)
{
    if (probe) {
        printf("%s: %s\n\nOptions:\n", probe->name, probe->summary);
        print_usage(probe->usage);
        print_usage(common_usage);
        return 0;
    }
    puts("Usage: probe NAME [--help | OPTION...], or call it through the link of that name\n");
    for (const struct probe *const *entry = __start_probes; entry < __stop_probes; entry++)
        printf("  %-18s%s\n", (*entry)->name, (*entry)->summary);
    return 0;
}

void probe_start(const struct probe *probe, const char *nonce, const char *task, char **options)
{
    struct probe_run run = {.options = options, .started_ms = clock_now_ms()};
    char name[24];
    size_t count = 0;

    for (; options[count]; count++)
        if (!usage_lists(probe->usage, options[count]) &&
            !usage_lists(common_usage, options[count]))
            probe_refuse_usage("%s: unknown option %s", probe->name, options[count]);
    run.nonce = probe_option(&run, "nonce", nonce);
    run.task = probe_option(&run, "task", task);
    run.deadline_ms =
        run.started_ms + probe_number(&run, "max-ms", DEFAULT_LIFETIME_MS, LONGEST_LIFETIME_MS);
    probe_arm_deadline(&run);

    /* A closed pipe must not pass for a limit, so the probe goes on unheard. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* left ignored by a launcher, it would hide how children end */
    snprintf(name, sizeof name, PROBE_PROCESS_FORMAT, run.nonce);
    prctl(PR_SET_NAME, name, 0, 0, 0);

    sha256_start(&run.said);
    snprintf(name, sizeof name, "%zu", count);
    probe_say(&run, "start", name, "%s", probe->name);
    probe_seal(&run);
    probe->run(&run);
    probe_finish(&run);
}

/* People may type "--key value"; probes see "--key=value". */
static void join_values(char **words)
{
    char **next = words;

    for (; *words; words++, next++) {
        *next = *words;
        if (!starts_with(*words, "--") || strchr(*words, '=') || !words[1])
            continue;
        if (asprintf(next, "%s=%s", words[0], words[1]) < 0)
            probe_refuse_usage("out of memory");
        words++;
    }
    *next = NULL;
}

/* Returns the words with every bundle replaced by the options in it. */
static char **open_bundles(char **words)
{
    size_t most = 1;

    for (char **word = words; *word; word++)
        most += starts_with(*word, PROBE_BUNDLE_OPTION) ? strlen(*word) / 2 : 1;

    char **opened = calloc(most, sizeof *opened);
    if (!opened)
        probe_refuse_usage("out of memory");
    for (char **next = opened; *words; words++) {
        if (!starts_with(*words, PROBE_BUNDLE_OPTION)) {
            *next++ = *words;
            continue;
        }
        for (char *at = *words + strlen(PROBE_BUNDLE_OPTION); *at;) {
            size_t length = strtoul(at, &at, 10);

            if (*at++ != ':' || length == 0 || strnlen(at, length) < length ||
                !(*next++ = strndup(at, length)))
                probe_refuse_usage("a bundle of options is damaged");
            at += length;
        }
    }
    return opened;
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return PROBE_EXIT_USAGE;

    const char *slash = strrchr(argv[0], '/');
    const struct probe *probe = probe_find(slash ? slash + 1 : argv[0]);
    if (!probe && argc > 1 && (probe = probe_find(argv[1])))
        argv++;
    for (char **word = argv + 1; *word; word++)
        if (same_text(*word, "--help") || same_text(*word, "-h"))
            return print_help(probe);
    if (!probe)
        probe_refuse_usage("probe: name a probe");

    char **options = open_bundles(argv + 1);
    join_values(options);
    probe_start(probe, "0", "1", options);
}
