/* junit.xml. Only `held` passes: what is unproven is an error, and what is waived is skipped. */
#include "runner/report/diff.h"
#include "runner/report/markup.h"
#include "runner/report/readiness.h"

struct totals {
    size_t tests, failures, errors, skipped;
};

static const char *element_for(const cJSON *entry)
{
    enum verdict verdict = report_verdict(entry);

    if (verdict >= VERDICT_BROKEN)
        return "failure";
    if (verdict == VERDICT_UNPROVEN || report_is_missed(entry))
        return "error";
    return verdict == VERDICT_HELD ? NULL : "skipped";
}

static bool tested_nothing(const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);

    return tally.total == tally.of[VERDICT_SKIPPED];
}

/* A comparison that fails is a test case of its own, and so is a run that tested nothing. */
static bool fails_gate(const cJSON *report)
{
    return json_get(report, "baseline") && diff_status(report) == STATUS_BREACHED;
}

static void add_totals(const cJSON *report, struct totals *totals)
{
    struct tally tally = report_tally(report, NULL);

    totals->tests += tally.total + tested_nothing(report) + fails_gate(report);
    totals->failures += tally.of[VERDICT_BREACHED] + tally.of[VERDICT_BROKEN] + fails_gate(report);
    totals->errors += tally.of[VERDICT_UNPROVEN] + tally.required_skipped + tested_nothing(report);
    totals->skipped +=
        tally.of[VERDICT_SKIPPED] + tally.of[VERDICT_WAIVED] - tally.required_skipped;
}

static double seconds_of(const cJSON *object)
{
    return (double)larger(json_integer(object, "durationMs", 0), 0) / 1000;
}

static void write_case(const struct markup *xml, const cJSON *entry)
{
    const char *element = element_for(entry);
    const char *verdict = verdict_names[report_verdict(entry)];
    bool found = report_is_finding(entry);

    markup_write(xml, "    <testcase name=\"%s\" classname=\"sandproof.%s\" time=\"%.3f\"",
                 report_id(entry), json_text(entry, "area", "checks"), seconds_of(entry));
    if (!element) {
        markup_write(xml, "/>\n");
        return;
    }
    markup_write(xml, ">\n      <%s type=\"%s\" message=\"%s: %s\">%s</%s>\n    </testcase>\n",
                 element, verdict, verdict,
                 found ? report_summary(entry) : json_text(entry, "reason", ""),
                 markup_details(xml->arena, entry), element);
}

static void write_gate(const struct markup *xml, const cJSON *report)
{
    markup_write(xml,
                 "    <testcase name=\"baseline\" classname=\"sandproof\">\n"
                 "      <failure type=\"worse\" message=\"%s\">",
                 diff_summary(xml->arena, report));
    JSON_EACH (item, diff_changes(report))
        if (diff_change_of(item) == CHANGE_WORSE)
            markup_write(xml, "%s: was %s, is %s\n", report_id(item), json_text(item, "before", ""),
                         diff_now(xml->arena, item));
    markup_write(xml, "</failure>\n    </testcase>\n");
}

static void write_suite(const struct markup *xml, const cJSON *report)
{
    struct strings facts = readiness_and_facts(xml->arena, report);
    struct totals totals = {0};

    add_totals(report, &totals);
    markup_write(xml,
                 "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
                 "skipped=\"%zu\" time=\"%.3f\">\n    <properties>\n",
                 report_target(report), totals.tests, totals.failures, totals.errors,
                 totals.skipped, seconds_of(report));
    for (size_t i = 0; i < facts.count; i += 2)
        markup_write(xml, "      <property name=\"%s\" value=\"%s\"/>\n", facts.items[i],
                     facts.items[i + 1]);
    markup_write(xml, "    </properties>\n");
    JSON_EACH (entry, json_get(report, "checks"))
        write_case(xml, entry);
    if (fails_gate(report))
        write_gate(xml, report);
    if (tested_nothing(report))
        markup_write(xml, "    <testcase name=\"campaign\" classname=\"sandproof\">\n      <error "
                          "type=\"unproven\" message=\"nothing was tested\"/>\n    </testcase>\n");
    markup_write(xml, "  </testsuite>\n");
}

void junit_write(struct arena *arena, struct entries reports, struct buffer *out)
{
    struct markup xml = {arena, out, MARKUP_XML};
    struct totals totals = {0};

    for (size_t i = 0; i < reports.count; i++)
        add_totals(reports.items[i], &totals);
    markup_write(&xml,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<testsuites name=\"sandproof\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
                 totals.tests, totals.failures, totals.errors);
    for (size_t i = 0; i < reports.count; i++)
        write_suite(&xml, reports.items[i]);
    markup_write(&xml, "</testsuites>\n");
}
