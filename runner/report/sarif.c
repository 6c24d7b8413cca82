/* report.sarif, for GitHub's code scanning. It makes an alert of every result, even of one that
 * passes or is suppressed, so checks that held or are waived are left out. */
#include "lib/sha256.h"
#include "runner/report/markup.h"
#include "runner/report/readiness.h"

enum {
    MOST_PROPERTIES = 120,
    MOST_RUNS = 20, /* that GitHub takes in one file */
};

static void add_message(cJSON *object, const char *key, const char *text)
{
    cJSON_AddStringToObject(cJSON_AddObjectToObject(object, key), "text", text);
}

static cJSON *append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();

    cJSON_AddItemToArray(array, object);
    return object;
}

/* In a result's message, brackets make links and braces are placeholders. */
static const char *as_message(struct arena *arena, const char *text)
{
    char *escaped = arena_take(arena, 2 * strlen(text) + 1);

    for (char *end = escaped; *text; *end++ = *text++)
        if (strchr("[]\\{}", *text))
            *end++ = (char)(*text == '{' || *text == '}' ? *text : '\\');
    return escaped;
}

/* The file that someone would edit to fix a finding, as a relative URI. */
static const char *location_of(struct arena *arena, const cJSON *report, const cJSON *entry)
{
    const char *path =
        json_text(json_text(entry, "file", NULL) ? entry : json_get(report, "target"), "file",
                  json_text(json_get(report, "plan"), "file", "sandproof.json"));
    char *uri = arena_take(arena, 3 * strlen(path) + 1);
    char *end = uri;

    for (path += strspn(path, "/"); *path; path++) {
        unsigned char byte = (unsigned char)*path;

        if (((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || strchr("0123456789-._/", byte)) {
            *end++ = *path;
        } else {
            *end++ = '%';
            *end++ = "0123456789ABCDEF"[byte >> 4];
            *end++ = "0123456789ABCDEF"[byte & 15];
        }
    }
    return uri;
}

static void describe_rule(struct arena *arena, const cJSON *entry, cJSON *rule)
{
    const char *title = json_text(entry, "title", report_id(entry));
    const char *severity = json_text(entry, "severity", "");
    bool functional = json_flag(entry, "functional", false);

    cJSON_AddStringToObject(rule, "id", report_id(entry));
    add_message(rule, "shortDescription", json_text(entry, "finding", title));
    add_message(rule, "fullDescription", json_text(entry, "why", title));
    add_message(rule, "help", json_text(entry, "fix", title));

    cJSON *properties = cJSON_AddObjectToObject(rule, "properties");
    struct strings tags = {0};
    strings_add(arena, &tags, functional ? "functional" : "security");
    JSON_EACH (list, json_get(entry, "references"))
        JSON_EACH (name, list)
            if (cJSON_IsString(name) && tags.count < 10)
                strings_add_once(arena, &tags, name->valuestring);
    cJSON_AddItemToObject(properties, "tags", strings_to_json(tags));
    if (!functional)
        cJSON_AddStringToObject(properties, "security-severity",
                                same_text(severity, "critical") ? "9.5"
                                : same_text(severity, "high")   ? "8.0"
                                : same_text(severity, "low")    ? "3.0"
                                                                : "5.5");
}

static void describe_result(struct arena *arena, const cJSON *report, const cJSON *entry,
                            bool shared_run, cJSON *result)
{
    enum verdict verdict = report_verdict(entry);
    const char *identity = arena_format(arena, "%s %s", report_id(entry), report_target(report));
    char fingerprint[SHA256_HEX_SIZE];

    cJSON_AddStringToObject(result, "ruleId", report_id(entry));
    cJSON_AddStringToObject(result, "level", verdict >= VERDICT_BROKEN ? "error" : "warning");
    add_message(
        result, "message",
        as_message(arena,
                   arena_format(arena, "%s%s%s: %s\n%s", verdict_names[verdict],
                                shared_run ? " in " : "", shared_run ? report_target(report) : "",
                                report_summary(entry), markup_details(arena, entry))));

    cJSON *location = cJSON_AddObjectToObject(
        append_object(cJSON_AddArrayToObject(result, "locations")), "physicalLocation");
    cJSON_AddStringToObject(cJSON_AddObjectToObject(location, "artifactLocation"), "uri",
                            location_of(arena, report, entry));
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(location, "region"), "startLine",
                            (double)larger(json_integer(entry, "line", 1), 1));
    sha256_hex_of(identity, strlen(identity), fingerprint);
    /* GitHub computes primaryLocationLineHash itself, and warns about any other value. */
    cJSON_AddStringToObject(cJSON_AddObjectToObject(result, "partialFingerprints"),
                            "checkAndTarget/v1", fingerprint);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(result, "properties"), "verdict",
                            verdict_names[verdict]);
}

static bool needs_alert(const cJSON *entry)
{
    enum verdict verdict = report_verdict(entry);

    return verdict == VERDICT_SKIPPED ? report_is_missed(entry)
                                      : verdict != VERDICT_HELD && verdict != VERDICT_WAIVED;
}

static void describe_facts(struct arena *arena, const cJSON *report, cJSON *properties)
{
    struct strings facts = readiness_and_facts(arena, report);

    for (size_t i = 0; i < facts.count && i < 2 * MOST_PROPERTIES; i += 2)
        report_set(properties, facts.items[i], cJSON_CreateString(facts.items[i + 1]));
    if (facts.count / 2 > MOST_PROPERTIES)
        cJSON_AddNumberToObject(properties, "Properties left out",
                                (double)facts.count / 2 - MOST_PROPERTIES);
}

/* Reports that share a run are an invocation each, and have their facts there. */
static void describe_run(struct arena *arena, const cJSON *const *reports, size_t count, cJSON *run)
{
    cJSON *driver = cJSON_AddObjectToObject(cJSON_AddObjectToObject(run, "tool"), "driver");
    cJSON *invocations = cJSON_AddArrayToObject(run, "invocations");
    cJSON *results = cJSON_AddArrayToObject(run, "results");

    cJSON_AddStringToObject(driver, "name", "Sandproof");
    cJSON_AddStringToObject(driver, "version", json_text(*reports, "version", SANDPROOF_VERSION));

    cJSON *rules = cJSON_AddArrayToObject(driver, "rules");
    struct strings described = {0};
    for (size_t i = 0; i < count; i++) {
        const cJSON *report = reports[i];
        cJSON *invocation = append_object(invocations);

        cJSON_AddBoolToObject(invocation, "executionSuccessful",
                              report_status(report) != STATUS_UNPROVEN &&
                                  !json_flag(report, "interrupted", false));
        describe_facts(arena, report,
                       cJSON_AddObjectToObject(count > 1 ? invocation : run, "properties"));
        JSON_EACH (entry, json_get(report, "checks")) {
            if (!needs_alert(entry))
                continue;
            if (i == 0 || !strings_contain(described, report_id(entry))) {
                strings_add(arena, &described, report_id(entry));
                describe_rule(arena, entry, append_object(rules));
            }
            describe_result(arena, report, entry, count > 1, append_object(results));
        }
    }
}

/* GitHub follows alerts by category, which is the id up to its last slash. No two runs in a file
 * may share one. */
static const char *new_category(struct arena *arena, const char *name, struct strings *taken)
{
    char *plain = arena_format(arena, "sandproof/%.100s", name);

    for (char *at = strchr(plain, '/') + 1; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '/')
            *at = '_';

    const char *category = arena_format(arena, "%s/", plain);
    for (size_t number = 2; strings_contain(*taken, category); number++)
        category = arena_format(arena, "%s/%zu/", plain, number);
    strings_add(arena, taken, category);
    return category;
}

void sarif_write(struct arena *arena, struct entries reports, struct buffer *out)
{
    AUTO_JSON cJSON *log = cJSON_CreateObject();
    struct strings categories = {0};

    cJSON_AddStringToObject(log, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    cJSON_AddStringToObject(log, "version", "2.1.0");

    cJSON *runs = cJSON_AddArrayToObject(log, "runs");
    for (size_t i = 0; i < reports.count && i < MOST_RUNS; i++) {
        size_t count = i + 1 < MOST_RUNS ? 1 : reports.count - i;
        const char *name = count > 1 ? "others" : report_target(reports.items[i]);
        cJSON *run = append_object(runs);

        describe_run(arena, reports.items + i, count, run);
        if (reports.count > 1) /* a lone run takes the category that its upload is given */
            cJSON_AddStringToObject(cJSON_AddObjectToObject(run, "automationDetails"), "id",
                                    new_category(arena, name, &categories));
    }
    json_append(out, log, true);
}
