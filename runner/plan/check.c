#include "runner/plan/check.h"

#include "lib/text.h"

#include <fnmatch.h>

const char *const check_areas[] = {"startup", "isolation",   "iam",      "network",  "cpu",
                                   "memory",  "storage",     "timeout",  "cleanup",  "logging",
                                   "failure", "concurrency", "recovery", "protocol", "service",
                                   "runtime", NULL};

static const char *const severities[] = {"critical", "high", "medium", "low", NULL};

static const char *const live_standings[] = {"safe", "intrusive", NULL};

static const struct field reference_fields[] = {
    {"nist", FIELD_TEXT, .list = true},
    {"attack", FIELD_TEXT, .list = true},
    {0},
};

static const struct field form_fields[] = {{"needs", FIELD_TEXT, .list = true},
                                           {"judge", FIELD_TEXT},
                                           {"settings", FIELD_OBJECT},
                                           {"plant", FIELD_OBJECT, .list = true},
                                           {"probe", FIELD_TEXT, .list = true, .least = 1},
                                           {0}};

const struct field check_fields[] = {
    FIELD_FORMAT(1),
    {"$schema", FIELD_TEXT},
    {"id", FIELD_TEXT, .required = true, .least = 1},
    {"area", FIELD_TEXT, .required = true, .choices = check_areas},
    {"title", FIELD_TEXT, .required = true, .least = 1},
    {"finding", FIELD_TEXT, .required = true, .least = 1},
    {"why", FIELD_TEXT, .required = true, .least = 1},
    {"fix", FIELD_TEXT, .required = true, .least = 1},
    {"severity", FIELD_TEXT, .required = true, .choices = severities},
    {"functional", FIELD_FLAG},
    {"references", FIELD_OBJECT, .fields = reference_fields},
    {"needs", FIELD_TEXT, .list = true},
    {"live", FIELD_TEXT, .choices = live_standings},
    {"judge", FIELD_TEXT, .required = true},
    {"settings", FIELD_OBJECT},
    {"batch", FIELD_TEXT, .least = 1},
    {"plant", FIELD_OBJECT, .list = true},
    {"probe", FIELD_TEXT, .list = true, .least = 1},
    {"api", FIELD_OBJECT, .fields = form_fields},
    {"source", FIELD_OBJECT, .fields = form_fields},
    {0},
};

const cJSON *check_get(const struct check *check, const char *key)
{
    const cJSON *root = check->document.root;
    const cJSON *own = check->form & FORM_SOURCE ? json_get(json_get(root, "source"), key) : NULL;

    if (!own && check->form & FORM_API)
        own = json_get(json_get(root, "api"), key);
    return own ? own : json_get(root, key);
}

static int load_check(struct arena *arena, const char *path, struct check *check,
                      struct problem *problem)
{
    int result = path_load_document(arena, path, check_fields, &check->document, problem);
    if (result < 0)
        return result;

    const cJSON *root = check->document.root;
    check->id = json_text(root, "id", "");
    check->area = json_text(root, "area", "");
    check->judge = json_text(root, "judge", "");
    check->batch = json_text(root, "batch", NULL);
    if (json_get(root, "api") || json_get(root, "source"))
        check->forms = arena_take(arena, FORM_COUNT * sizeof *check);
    for (unsigned form = 0; check->forms && form < FORM_COUNT; form++) {
        check->forms[form] = *check;
        check->forms[form].form = form;
        check->forms[form].judge = check_get(&check->forms[form], "judge")->valuestring;
        if (!same_text(check->forms[form].judge, check->judge))
            check->forms[form].batch = NULL;
    }

    /* Ids name files and stand in globs. */
    if (check->id[0] == '.' || strlen(check->id) > 80 ||
        check->id[strspn(check->id, "abcdefghijklmnopqrstuvwxyz0123456789.-_")])
        return document_refuse(
            &check->document, json_get(root, "id"), problem,
            "an id is up to 80 small letters, digits, dots and dashes, such as \"file.my-secret\"");
    return 0;
}

static int compare_checks(const void *a, const void *b)
{
    return strcmp(((const struct check *)a)->id, ((const struct check *)b)->id);
}

int catalogue_add_folder(struct arena *arena, struct catalogue *catalogue, const char *folder,
                         struct problem *problem)
{
    struct strings paths = {0};

    int result = path_list_json(arena, folder, &paths);
    if (result == -E2BIG)
        return problem_set(problem, result, "%s: more than 10000 checks", folder);
    if (result < 0)
        return problem_system(problem, result, "%s", folder);
    if (paths.count == 0)
        return problem_set(problem, -ENOENT, "%s: holds no check (*.json)", folder);
    STRINGS_EACH (path, paths) {
        catalogue->checks =
            arena_grow(arena, catalogue->checks, catalogue->count, sizeof(struct check));
        result = load_check(arena, path, &catalogue->checks[catalogue->count], problem);
        if (result < 0)
            return result;
        catalogue->count++;
    }
    qsort(catalogue->checks, catalogue->count, sizeof(struct check), compare_checks);
    for (const struct check *check = catalogue->checks + 1;
         check < catalogue->checks + catalogue->count; check++)
        if (same_text(check->id, check[-1].id))
            return document_refuse(&check->document, check_get(check, "id"), problem,
                                   "the id \"%s\" is also used by %s", check->id,
                                   check[-1].document.name);
    return 0;
}

const struct check *catalogue_find(const struct catalogue *catalogue, const char *id)
{
    if (catalogue->count == 0)
        return NULL;
    return bsearch(&(struct check){.id = id}, catalogue->checks, catalogue->count,
                   sizeof(struct check), compare_checks);
}

bool check_matches(const struct check *check, const char *glob)
{
    return fnmatch(glob, check->id, 0) == 0;
}

bool check_matches_any(const struct check *check, struct strings globs)
{
    STRINGS_EACH (glob, globs)
        if (check_matches(check, glob))
            return true;
    return false;
}

bool catalogue_matches(const struct catalogue *catalogue, const char *glob, const char **nearest)
{
    struct spelling spelling = {.word = glob};

    for (size_t i = 0; i < catalogue->count; i++)
        if (check_matches(&catalogue->checks[i], glob))
            return true;
    for (size_t i = 0; i < catalogue->count; i++)
        spelling_offer(&spelling, catalogue->checks[i].id);
    *nearest = spelling.nearest ? spelling.nearest : "";
    return false;
}

cJSON *check_describe(const struct check *check)
{
    static const char *const texts[] = {"id", "area", "title", "finding", "why", "fix", "severity"};
    cJSON *entry = cJSON_CreateObject();

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cJSON_AddStringToObject(entry, texts[i], json_text(check->document.root, texts[i], ""));
    cJSON_AddBoolToObject(entry, "functional",
                          json_flag(check->document.root, "functional", false));

    cJSON *references = cJSON_AddObjectToObject(entry, "references");
    for (const struct field *field = reference_fields; field->key; field++) {
        const cJSON *given = json_get(check_get(check, "references"), field->key);

        cJSON_AddItemToObject(references, field->key,
                              given ? cJSON_Duplicate(given, true) : cJSON_CreateArray());
    }
    return entry;
}
