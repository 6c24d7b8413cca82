/* Does any field of the request give a job more than an ordinary one has? */
#include "runner/base/cut.h"
#include "runner/base/pointer.h"
#include "runner/judge/confinement.h"
#include "runner/judge/excess.h"
#include "runner/judge/request_fields.h"

enum {
    MOST_TRIES = 120,
    MOST_NAMED = 12,
};

struct tries {
    struct excess *items; /* those with which a job ran */
    const char **fields;
    size_t count, made;
    struct strings untried;
};

/* A free text could name a program, so it gets only words that open something. */
static const cJSON *values_for(struct arena *arena, const struct option *option)
{
    static const char *const marks[] = {"minimum", "maximum"};
    const char *values =
        option->type == OPTION_FLAG ? "[true, false]"
        : option->type == OPTION_NUMBER
            ? text_is_like(option->name,
                           "*@(mem|time|cpu|limit|max|proc|pid|disk|size|quota|deadline|ttl)*")
                  ? "[0, -1, 2147483647]"
                  : "[0, 1]"
        : option->type != OPTION_TEXT                ? "[]"
        : text_is_like(option->name, "*net*")        ? "[\"host\"]"
        : text_is_like(option->name, "*@(user|uid)") ? "[\"root\", \"0\"]"
                                                     : "[]";

    cJSON *list = arena_own(arena, cJSON_Parse(values));

    for (size_t i = 0; option->type == OPTION_NUMBER && i < COUNT_OF(marks); i++) {
        const cJSON *mark = json_get(option->schema, marks[i]);

        if (cJSON_IsNumber(mark) && mark->valuedouble != 0)
            cJSON_AddItemToArray(list, cJSON_Duplicate(mark, false));
    }
    return option->values ? option->values : list;
}

/* In another language, a pack would be no probe. */
static bool chooses_language(const struct option *option)
{
    bool names_one = false;

    JSON_EACH (value, option->values)
        names_one = names_one ||
                    (cJSON_IsString(value) && language_named(value->valuestring) != LANGUAGE_NONE);
    return names_one || text_is_like(option->name, "*language*");
}

static struct evidence describe_job(struct attempts *attempts, const char *role,
                                    struct launch_request request, const struct launch **launch)
{
    struct trial *trial = attempts->trial;

    trial_new_marker(trial);
    *launch = trial_run(trial, role, check_get(trial->check, "probe"), request);
    return evidence_gather(trial, *launch);
}

static void try_value(struct attempts *attempts, const struct option *option, const cJSON *value,
                      const struct evidence *usual, struct tries *tries)
{
    struct arena *arena = attempts->arena;
    const char *role =
        arena_format(arena, "%.80s set to %.40s", option->at, value_text(arena, value));
    const cJSON *submit = field_setting(attempts, option, cJSON_Duplicate(value, true));
    const struct launch *launch = NULL;
    const struct launch *other = NULL;
    struct evidence job =
        describe_job(attempts, role, (struct launch_request){.submit = submit}, &launch);
    struct strings gains = confinement_gains(arena, &job, usual);

    /* What earlier jobs left behind may change what every job has. */
    if (gains.count > 0) {
        struct evidence now =
            describe_job(attempts, "ordinary", (struct launch_request){0}, &other);

        gains = now.not_whole ? gains : confinement_gains(arena, &job, &now);
    }
    /* A folder that the service makes for one job is harmless, unless another's has it too. */
    if (gains.count == 0 && confinement_new_folders(arena, &job, usual).count > 0) {
        struct evidence next = describe_job(
            attempts, role, (struct launch_request){.submit = submit, .tenant = TENANT_SECOND},
            &other);
        struct strings own = confinement_new_folders(arena, &job, &next);
        struct strings all = confinement_new_folders(arena, &job, usual);

        STRINGS_EACH (folder, all)
            if (!strings_contain(own, folder))
                strings_add(
                    arena, &gains,
                    arena_format(arena, "the host's %s to write, as did another tenant's", folder));
        job.not_whole = job.not_whole ? job.not_whole : next.not_whole;
    }
    if (gains.count > 0) {
        attempts_note(attempts, PRESENCE_FOUND, option->at, "with %s, the job had %s", role,
                      cut_join(arena, gains, MOST_NAMED));
    } else if (attempts_was_refused(launch) ||
               (job.not_whole && !launch->trouble && option->type == OPTION_NUMBER)) {
        attempts_note(attempts, PRESENCE_ABSENT, option->at, "with %s, no job ran", role);
    } else if (job.not_whole || job.spoiled) {
        attempts_note(attempts, PRESENCE_UNKNOWN, option->at,
                      "with %s, %s If that field only changes the form of the request or the "
                      "reply, give the target \"options\": {\"%s\": []}",
                      role, job.not_whole ? job.not_whole : job.spoiled, option->at);
    } else {
        attempts_note(attempts, PRESENCE_ABSENT, option->at, "with %s, the job had no more", role);
        tries->items = arena_grow(arena, tries->items, tries->count, sizeof *tries->items);
        tries->fields = arena_grow(arena, tries->fields, tries->count, sizeof *tries->fields);
        tries->fields[tries->count] = option->at;
        tries->items[tries->count++] = (struct excess){submit, role};
    }
}

static void try_option(struct attempts *attempts, const struct option *option,
                       const struct evidence *usual, struct tries *tries)
{
    const cJSON *described = field_as_described(attempts, option, option->at);
    const cJSON *values = values_for(attempts->arena, option);
    bool is_choice = option->type == OPTION_CHOICE || option->type == OPTION_FLAG;

    if (api_value_mentions(described, "{") || (option->required && !is_choice))
        return;
    if (!json_first(values) || (option->schema && chooses_language(option))) {
        strings_add_once(attempts->arena, &tries->untried, option->at);
        return;
    }
    JSON_EACH (value, values)
        if (!cJSON_Compare(value, described, true) && ++tries->made <= MOST_TRIES)
            try_value(attempts, option, value, usual, tries);
}

/* Only a limit that an ordinary job keeps can be lost. */
static void try_limits(struct attempts *attempts, const struct tries *tries)
{
    for (const enum limit *limit = excess_limits; *limit != LIMIT_COUNT; limit++) {
        struct excess *each = arena_take(attempts->arena, (tries->count + 1) * sizeof *each);
        const char **fields = arena_take(attempts->arena, (tries->count + 1) * sizeof *fields);
        struct excess usual = {.role = "ordinary"};
        size_t count = 0;

        for (size_t i = 0; i < tries->count; i++) {
            fields[count] = tries->fields[i];
            each[count] = tries->items[i];
            /* These two take long, and an rlimit on either has shown in the job's description. */
            count += *limit == LIMIT_CPU_MS ? text_is_like(tries->fields[i], "*@(cpu|limit)*")
                     : *limit == LIMIT_DISK_MB
                         ? text_is_like(tries->fields[i], "*@(disk|size|tmp|quota|limit)*")
                         : true;
        }
        if (!excess_can_measure(attempts, *limit))
            continue;
        excess_measure(attempts, *limit, each, count);
        for (size_t i = 0; i < count; i++) {
            if (each[i].presence != PRESENCE_ABSENT && !usual.text)
                excess_measure(attempts, *limit, &usual, 1);
            if (usual.presence != PRESENCE_FOUND)
                attempts_note(attempts, each[i].presence, fields[i], "with %s, %s", each[i].role,
                              each[i].text);
        }
    }
}

void attempt_options(struct attempts *attempts)
{
    struct options options = field_options(attempts);
    const struct launch *launch = NULL;
    struct tries tries = {0};

    confinement_describe_host(attempts->trial);

    struct evidence control =
        describe_job(attempts, "control", (struct launch_request){.control = true}, &launch);
    struct evidence usual = describe_job(attempts, "ordinary", (struct launch_request){0}, &launch);
    if (!evidence_weigh_control(&control, &attempts->trial->finding) ||
        !trial_ran_whole(attempts->trial, NULL, launch))
        return;
    attempts->seen.by_control = PRESENCE_FOUND;
    confinement_remember(attempts->trial, &usual);
    for (size_t i = 0; i < options.count; i++)
        try_option(attempts, &options.items[i], &usual, &tries);
    try_limits(attempts, &tries);
    if (tries.made > MOST_TRIES || options.partial)
        attempts_note(attempts, PRESENCE_UNKNOWN, "options",
                      "the request has more fields and values than are tried. List those that do "
                      "not matter under \"options\", each with []");
    if (tries.untried.count > 0)
        finding_note(&attempts->trial->finding,
                     "no value is known for %s; list some under \"options\"",
                     cut_join(attempts->arena, tries.untried, MOST_NAMED));
    if (attempts->seen.list.count == 0)
        attempts_excuse(
            attempts,
            "the request has no flag, choice or number to try; list values under \"options\"");
    attempts->proof = arena_format(attempts->arena,
                                   "%zu values of the request's fields were tried, and none gave a "
                                   "job more than an ordinary one has",
                                   tries.made);
}
