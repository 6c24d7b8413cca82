/* The checks by the NIST SP 800-53 controls that they cite. */
#include "runner/report/html.h"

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
        {"SC-23", "Session authenticity"},
        {"SC-24", "Fail in known state"},
        {"SC-28", "Protection of information at rest"},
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
                      arena_format(page->arena,
                                   "Evidence for an assessment, and not an assessment.%s",
                                   report_not_run(page->arena, page->report).count
                                       ? " Checks that were not run are missing from it."
                                       : ""));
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
