#include "runner/report/retest.h"

#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/report/diff.h"
#include "runner/report/html.h"
#include "runner/report/seal.h"

enum standing {
    STANDING_NEW,
    STANDING_OPEN,
    STANDING_UNTESTED,
    STANDING_WAIVED,
    STANDING_FIXED,
    STANDING_COUNT,
};

enum {
    MOST_EVIDENCE = 3
};

static const struct {
    const char *heading, *tone;
} standings[STANDING_COUNT] = {{"New", "breached"},
                               {"Still open", "broken"},
                               {"Not shown to be fixed", "unproven"},
                               {"Waived", "waived"},
                               {"Fixed", "held"}};

struct retest {
    struct markup markup;
    const cJSON *before, *after;
    struct entries earlier, later, changes; /* by id */
};

/* Only a check that holds now is fixed. STANDING_COUNT if it has no finding in either run. */
static enum standing standing_of(const struct retest *retest, const char *id)
{
    const cJSON *was = entries_find(retest->earlier, id);
    const cJSON *is = entries_find(retest->later, id);
    const cJSON *change = entries_find(retest->changes, id);
    bool was_found = was && report_is_finding(was);

    if (is && report_verdict(is) >= VERDICT_BROKEN)
        return change && diff_change_of(change) == CHANGE_WORSE ? STANDING_NEW : STANDING_OPEN;
    if (is && report_verdict(is) == VERDICT_WAIVED)
        return STANDING_WAIVED;
    if (!was_found)
        return STANDING_COUNT;
    return change && diff_change_of(change) == CHANGE_BETTER ? STANDING_FIXED : STANDING_UNTESTED;
}

/* The entry of the later run, where that has one. */
static struct entries list_standing(const struct retest *retest, enum standing standing)
{
    struct entries found = {0};

    JSON_EACH (entry, json_get(retest->after, "checks"))
        if (standing_of(retest, report_id(entry)) == standing)
            entries_add(retest->markup.arena, &found, entry);
    JSON_EACH (entry, json_get(retest->before, "checks"))
        if (!entries_find(retest->later, report_id(entry)) &&
            standing_of(retest, report_id(entry)) == standing)
            entries_add(retest->markup.arena, &found, entry);
    return found;
}

static bool is_html(const struct retest *retest)
{
    return retest->markup.language == MARKUP_XML;
}

static void write_run(const struct retest *retest, const char *label, const cJSON *entry)
{
    const struct markup *out = &retest->markup;
    struct strings lines = strings_from_json(out->arena, json_get(entry, "evidence"));

    markup_write(out, is_html(retest) ? "<dt>%s: %s</dt><dd>" : "  - %s: %s\n", label,
                 entry ? verdict_names[report_verdict(entry)] : "not run");
    for (size_t i = 0; i < lines.count && i < MOST_EVIDENCE; i++)
        markup_write(out,
                     is_html(retest) ? "<p class=\"evidence\">%s</p>" : "    - <code>%s</code>\n",
                     lines.items[i]);
    if (lines.count > MOST_EVIDENCE)
        markup_write(out, is_html(retest) ? "<small>More is in that run's report.</small>"
                                          : "    - More is in that run's report.\n");
    if (is_html(retest))
        markup_write(out, "</dd>\n");
}

static void write_check(const struct retest *retest, enum standing standing, const cJSON *entry)
{
    const struct markup *out = &retest->markup;
    const cJSON *change = entries_find(retest->changes, report_id(entry));
    const cJSON *was = entries_find(retest->earlier, report_id(entry));

    if (is_html(retest))
        markup_write(out, "<div class=\"card note cause %s\">", standings[standing].tone);
    markup_write(out,
                 is_html(retest) ? "<h3>%s <small>%s, %s</small></h3><dl>\n"
                                 : "- **%s** (<code>%s</code>, %s)\n",
                 json_text(entry, "finding", report_summary(entry)), report_id(entry),
                 json_text(entry, "severity", "unrated"));
    write_run(retest, "Before", was);
    write_run(retest, "Now", entries_find(retest->later, report_id(entry)));
    if (was && change && report_verdict(was) == report_verdict(entry))
        markup_write(out, is_html(retest) ? "<dt>Changed</dt><dd>%s</dd>\n" : "  - Changed: %s\n",
                     json_text(change, "reason", ""));
    if (is_html(retest))
        markup_write(out, "</dl></div>\n");
}

static void write_document(const struct retest *retest)
{
    const struct markup *out = &retest->markup;
    const cJSON *const runs[] = {retest->before, retest->after};

    if (is_html(retest))
        html_open_page(out, "retest");
    markup_write(out,
                 is_html(retest) ? "</nav></header>\n<main><section "
                                   "class=\"card\"><h1>Retest</h1><p class=\"because\">%s</p>\n"
                                 : "## Sandproof: retest\n\nThere are %s\n\n",
                 diff_summary(out->arena, retest->after));
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        markup_write(out,
                     is_html(retest) ? "<p>%s, %s: <code>%s</code>, %s</p>\n"
                                     : "- %s, %s: <code>%s</code>, %s\n",
                     i ? "Now" : "Before", json_text(runs[i], "startedAt", "undated"),
                     report_target(runs[i]), report_headline(out->arena, runs[i]));
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        struct entries found = list_standing(retest, standing);

        if (found.count == 0 && (standing == STANDING_UNTESTED || standing == STANDING_WAIVED))
            continue;
        markup_write(
            out, is_html(retest) ? "</section>\n<section><h2>%s: %zu</h2>\n" : "\n### %s: %zu\n\n",
            standings[standing].heading, found.count);
        for (size_t i = 0; i < found.count; i++)
            write_check(retest, standing, found.items[i]);
    }
    if (is_html(retest))
        markup_write(out, "</section>\n</main>\n</body>\n</html>\n");
}

int retest_publish(struct arena *arena, const cJSON *before, const cJSON *after, const char *folder,
                   struct problem *problem)
{
    static const char *const names[] = {
        [MARKUP_XML] = "retest.html", [MARKUP_MARKDOWN] = "retest.md"};

    if (access(path_from(arena, folder, SEAL_NAME), F_OK) == 0)
        return problem_set(problem, -EEXIST,
                           "%s holds a run, which would no longer verify; choose another --out",
                           folder);

    int result = io_make_folders(folder, 0777);
    for (enum markup_language language = 0; result == 0 && language < COUNT_OF(names); language++) {
        AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(256 * MIB);

        write_document(&(struct retest){{arena, &text, language},
                                        before,
                                        after,
                                        entries_sorted(arena, json_get(before, "checks"), "id"),
                                        entries_sorted(arena, json_get(after, "checks"), "id"),
                                        entries_sorted(arena, diff_changes(after), "id")});
        result = text.error ? text.error
                            : io_replace_file(path_from(arena, folder, names[language]), text.data,
                                              text.size);
    }
    return result < 0 ? problem_system(problem, result, "cannot write the retest to %s", folder)
                      : 0;
}
