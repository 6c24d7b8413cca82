/* Saved reports, read and then written in every format. Their text must stay text, and one with a
 * breach must never pass. */
#include "fuzz/harness/harness.h"
#include "fuzz/model/node.h"
#include "runner/report/diff.h"
#include "runner/report/load.h"
#include "runner/report/markup.h"

#define MARKUP "<fuzz" /* the seeds have it in their texts */

POOL_DEFINE(pool, 16 << 20);

static void judge_status(const cJSON *report, const struct node *root)
{
    NODE_EACH (check, node_get(root, "checks")) {
        const char *verdict = node_text(check, "verdict");

        ORACLE_REQUIRE(report_status(report) != STATUS_HELD || same_word(verdict, "held") ||
                           same_word(verdict, "waived") || same_word(verdict, "skipped"),
                       ORACLE_UNAUTHORISED, "a report passes though one of its checks does not");
    }
}

static void judge_markup(const struct buffer *text, const char *format)
{
    for (size_t i = 0; i < text->size; i++) {
        const char *at = text->data + i;

        ORACLE_REQUIRE((unsigned char)*at >= ' ' || *at == '\n' || *at == '\t', ORACLE_REPLY_FORM,
                       "%s holds a control character", format);
        ORACLE_REQUIRE(*at != '<' || (i > 0 && at[-1] == '\\') || !starts_with(at, MARKUP),
                       ORACLE_REPLY_FORM, "a report's text became markup in %s", format);
    }
}

/* One format for each input keeps the harness fast. */
static void write_one_format(struct arena *arena, const cJSON *report, size_t choice)
{
    static void (*const writers[])(struct arena *, struct entries, struct buffer *) = {
        html_write, markdown_write, junit_write, sarif_write};
    static const char *const names[] = {"HTML", "Markdown", "JUnit"};
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * MIB);
    struct entries reports = {0};
    const char *why = "";

    entries_add(arena, &reports, report);
    writers[choice](arena, reports, &text);
    if (choice < COUNT_OF(names))
        judge_markup(&text, names[choice]);
    else
        ORACLE_REQUIRE(node_parse(&pool, buffer_text(&text), text.size, &why) ||
                           same_word(why, "too many values"),
                       ORACLE_REPLY_FORM, "SARIF is not strict JSON");
}

static void run(const char *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct problem problem;
    cJSON *report = NULL;

    pool.used = 0;
    oracle_trace(bytes, size, "report ");
    if (report_parse(&arena, "report.json", bytes, size, &report, &problem) < 0)
        return;
    judge_status(report, node_parse(&pool, bytes, size, NULL));
    write_one_format(&arena, report, size % 4);
    diff_apply(&arena, arena_own(&arena, cJSON_Duplicate(report, true)), report);
    ORACLE_REQUIRE(diff_count(report, CHANGE_WORSE) + diff_count(report, CHANGE_BETTER) == 0,
                   ORACLE_MODEL, "a report differs from itself");
}

HARNESS(run, 1 << 14)
