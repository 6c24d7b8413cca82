/* The checks on the page: findings in full, and then all of them. */
#include "runner/report/html.h"
#include "runner/report/waivers.h"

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
        write_check(page, findings.items[i], 'c', count++ < MOST_OPEN && !page->causes.count);
    }
    if (count)
        markup_write(page->html, "</div>\n");
}

static void write_doubt(const struct page *page, const char *reason, struct entries checks)
{
    markup_write(page->html, "<div class=\"card note unproven\"><p>%s</p>", reason);
    for (size_t i = 0; i < checks.count; i++)
        html_chip(page, checks.items[i]);
    markup_write(page->html, "</div>\n");
}

static void write_doubts(const struct page *page)
{
    const struct entries *groups = report_groups(page->arena, page->report, VERDICT_UNPROVEN);
    struct entries missed = {0};

    markup_write(page->html, "<h3>Not proven either way</h3>\n");
    for (const struct entries *group = groups; group->count; group++)
        write_doubt(page, json_text(group->items[0], "reason", ""), *group);
    JSON_EACH (entry, json_get(page->report, "checks"))
        if (report_is_missed(entry))
            entries_add(page->arena, &missed, entry);
    if (missed.count)
        write_doubt(page, "Required by the plan, but skipped", missed);
}

void html_write_findings(const struct page *page)
{
    struct entries findings = report_findings(page->arena, page->report);
    struct tally tally = report_tally(page->report, NULL);
    bool doubts = tally.of[VERDICT_UNPROVEN] || tally.required_skipped;
    const cJSON *unneeded = json_get(page->report, "unneededWaivers");

    html_open_section(page, "findings", "Findings",
                      findings.count ? "The most severe come first."
                      : doubts       ? NULL
                                     : "None.");
    write_findings(page, findings, false);
    write_findings(page, findings, true);
    if (doubts)
        write_doubts(page);
    if (json_first(unneeded))
        markup_write(page->html, "<h3>Waivers that are no longer needed</h3>\n");
    JSON_EACH (waiver, unneeded)
        markup_write(page->html,
                     "<p class=\"card note waived\">Remove the waiver of <code>%s</code>: %s</p>\n",
                     waivers_name(page->arena, waiver), json_text(waiver, "reason", ""));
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
