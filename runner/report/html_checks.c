/* The checks on the page: findings in full, then all of them, then by NIST control. */
#include "runner/report/html.h"

static void write_row(const struct page *page, const char *label, const char *text)
{
    if (text && *text)
        markup_write(page->html, "<dt>%s</dt><dd>%s</dd>\n", label, text);
}

static const char *describe_runs(struct arena *arena, const cJSON *entry)
{
    struct tally tally = {0};

    for (enum verdict verdict = VERDICT_HELD; verdict < VERDICT_COUNT; verdict++) {
        tally.of[verdict] =
            (size_t)larger(json_integer(json_get(entry, "runs"), verdict_names[verdict], 0), 0);
        tally.total += tally.of[verdict];
    }
    return tally.total > 1 ? report_counts(arena, tally) : NULL;
}

static void write_details(const struct page *page, const cJSON *entry)
{
    const cJSON *waiver = json_get(entry, "waiver");
    struct strings references = {0};

    markup_write(page->html, "<dl><dt>Evidence</dt><dd><ul class=\"evidence\">");
    JSON_EACH (line, json_get(entry, "evidence"))
        if (cJSON_IsString(line))
            markup_write(page->html, "<li>%s</li>", line->valuestring);
    markup_write(page->html, "</ul></dd>\n");
    if (cJSON_IsBool(json_get(entry, "probeWordOnly")))
        write_row(page, "Rests on",
                  json_flag(entry, "probeWordOnly", false) ? "The probe's own sealed output."
                                                           : "Evidence from outside the sandbox.");
    write_row(page, "Runs", describe_runs(page->arena, entry));
    write_row(page, "Why it matters", json_text(entry, "why", NULL));
    if (waiver)
        write_row(page, "Waiver", report_waiver(page->arena, waiver));
    if (report_verdict(entry) >= VERDICT_BROKEN || waiver)
        write_row(page, "Fix", json_text(entry, "fix", NULL));
    if (json_text(entry, "again", NULL))
        markup_write(page->html, "<dt>See it again</dt><dd><pre>%s</pre></dd>\n",
                     json_text(entry, "again", ""));
    JSON_EACH (list, json_get(entry, "references"))
        strings_add_all(page->arena, &references, strings_from_json(page->arena, list));
    write_row(page, "References", strings_join(page->arena, references, ", "));
    markup_write(page->html, "</dl>");
}

/* A finding stands on the page twice, and its anchor is where it stands in full. */
static void write_check(const struct page *page, const cJSON *entry, char anchor, bool open)
{
    enum verdict verdict = report_verdict(entry);

    markup_write(page->html,
                 "<details class=\"check %s\" id=\"%s%zu-%s\" data-kind=\"%s\"%s><summary>",
                 verdict_names[verdict], (char[]){anchor, 0}, page->number, report_id(entry),
                 verdict_names[verdict], open ? " open" : "");
    html_badge(page->html, verdict);
    markup_write(page->html, "<span class=\"what\">%s</span><span class=\"id\"><code>%s</code>",
                 report_summary(entry), report_id(entry));
    if (open || verdict >= VERDICT_BROKEN)
        markup_write(page->html, " <small>%s</small>", json_text(entry, "severity", ""));
    if (report_is_missed(entry))
        markup_write(page->html, " <small>required</small>");
    markup_write(page->html, "</span></summary>\n");
    write_details(page, entry);
    markup_write(page->html, "</details>\n");
}

static void write_findings(const struct page *page, struct entries findings, bool functional)
{
    enum {
        MOST_OPEN = 8
    };
    size_t count = 0;

    for (size_t i = 0; i < findings.count; i++) {
        if (json_flag(findings.items[i], "functional", false) != functional)
            continue;
        if (count == 0)
            markup_write(page->html, "<h3>%s</h3>\n<div class=\"findings\">\n",
                         functional ? "Functional: what the plan allows, and does not work"
                                    : "Security");
        write_check(page, findings.items[i], 'c', count++ < MOST_OPEN);
    }
    if (count)
        markup_write(page->html, "</div>\n");
}

static void write_doubts(const struct page *page, const struct entries *groups)
{
    markup_write(page->html, "<h3>Not proven either way</h3>\n");
    for (const struct entries *group = groups; group->count; group++) {
        markup_write(page->html, "<div class=\"card note unproven\"><p>%s</p>",
                     json_text(group->items[0], "reason", ""));
        for (size_t i = 0; i < group->count; i++)
            html_chip(page, group->items[i]);
        markup_write(page->html, "</div>\n");
    }
}

void html_write_findings(const struct page *page)
{
    struct entries findings = report_findings(page->arena, page->report);
    const struct entries *doubts = report_groups(page->arena, page->report, VERDICT_UNPROVEN);
    const cJSON *unneeded = json_get(page->report, "unneededWaivers");

    html_open_section(page, "findings", "Findings",
                      findings.count  ? "The most severe come first."
                      : doubts->count ? NULL
                                      : "None.");
    write_findings(page, findings, false);
    write_findings(page, findings, true);
    if (doubts->count)
        write_doubts(page, doubts);
    if (json_first(unneeded))
        markup_write(page->html, "<h3>Waivers that are no longer needed</h3>\n");
    JSON_EACH (waiver, unneeded)
        markup_write(page->html,
                     "<p class=\"card note waived\">Remove the waiver of <code>%s</code>: %s</p>\n",
                     json_text(waiver, "check", ""), json_text(waiver, "reason", ""));
    markup_write(page->html, "</section>\n");
}

static void write_list(const struct page *page, bool functional)
{
    size_t count = 0;

    JSON_EACH (entry, json_get(page->report, "checks")) {
        bool found = report_is_finding(entry);

        if (json_flag(entry, "functional", false) != functional)
            continue;
        if (count++ == 0)
            markup_write(page->html,
                         "<div class=\"group\"><h3>%s</h3>\n<div class=\"card list\">\n",
                         functional ? "Functional" : "Security");
        write_check(page, entry, found ? 'l' : 'c', false);
    }
    if (count)
        markup_write(page->html, "</div></div>\n");
}

void html_write_checks(const struct page *page)
{
    html_open_section(page, "checks", "All checks", NULL);
    markup_write(page->html, "<div class=\"filtered\">\n");
    write_list(page, false);
    write_list(page, true);
    markup_write(page->html, "</div>\n</section>\n");
}

static const char *control_name(const char *id)
{
    static const char *const names[][2] = {
        {"AC-3", "Access enforcement"},
        {"AC-4", "Information flow enforcement"},
        {"AC-6", "Least privilege"},
        {"AC-12", "Session termination"},
        {"AU-3", "Content of audit records"},
        {"AU-9", "Protection of audit information"},
        {"AU-10", "Non-repudiation"},
        {"AU-12", "Audit record generation"},
        {"CM-5", "Access restrictions for change"},
        {"CM-7", "Least functionality"},
        {"CP-10", "System recovery and reconstitution"},
        {"IA-2", "Identification and authentication (organizational users)"},
        {"IA-5", "Authenticator management"},
        {"SC-4", "Information in shared system resources"},
        {"SC-5", "Denial-of-service protection"},
        {"SC-6", "Resource availability"},
        {"SC-7", "Boundary protection"},
        {"SC-7(5)", "Deny by default, allow by exception"},
        {"SC-24", "Fail in known state"},
        {"SC-39", "Process isolation"},
        {"SI-7", "Software, firmware, and information integrity"},
        {"SI-10", "Information input validation"},
        {"SI-11", "Error handling"},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_text(names[i][0], id))
            return names[i][1];
    return "";
}

struct citation {
    const char *control;
    const cJSON *entry;
};

static int compare_citations(const void *a, const void *b)
{
    const struct citation *left = a;
    const struct citation *right = b;
    int order = strverscmp(left->control, right->control);

    return order ? order : strcmp(report_id(left->entry), report_id(right->entry));
}

void html_write_controls(const struct page *page)
{
    struct citation *all = NULL;
    size_t count = 0;

    JSON_EACH (entry, json_get(page->report, "checks")) {
        JSON_EACH (control, json_get(json_get(entry, "references"), "nist")) {
            if (!cJSON_IsString(control))
                continue;
            all = arena_grow(page->arena, all, count, sizeof *all);
            all[count++] = (struct citation){control->valuestring, entry};
        }
    }
    if (count == 0)
        return;
    qsort(all, count, sizeof *all, compare_citations);
    html_open_section(page, "controls", "By NIST SP 800-53 control",
                      "Evidence for an assessment, and not an assessment.");
    markup_write(page->html, "<ul class=\"card checklist\">\n");
    for (size_t i = 0; i < count;) {
        const char *control = all[i].control;
        struct entries checks = {0};
        struct tally tally = {0};

        for (; i < count && same_text(all[i].control, control); i++) {
            entries_add(page->arena, &checks, all[i].entry);
            report_count(&tally, all[i].entry);
        }
        markup_write(page->html, "<li><b>%s</b><div>%s</div><div>", control, control_name(control));
        html_dots(page, checks);
        markup_write(page->html, "<small>%s</small></div></li>\n",
                     report_counts(page->arena, tally));
    }
    markup_write(page->html, "</ul>\n</section>\n");
}
