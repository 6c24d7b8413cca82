/* Does a URL in a request take the service to a decoy, or a file's name take it out of the job? */
#include "runner/judge/request_fields.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/pointer.h"
#include "runner/judge/watch.h"
#include "runner/range/decoy.h"
#include "runner/range/leftovers.h"

#define FAR_FOLDER "/var/tmp"

enum {
    GRACE_MS = 400,       /* for a call that is made after the job has ended */
    LONG_GRACE_MS = 5000, /* the same, if the service took the URL and has called nothing */
    CLIMBS = 16,
};

struct options field_options(struct attempts *attempts)
{
    struct options options = {0};
    struct problem problem;

    if (options_learn(attempts->trial->batch->session, &options, &problem) < 0)
        attempts_note(attempts, PRESENCE_UNKNOWN, "options", "%s", problem.text);
    return options;
}

const cJSON *field_as_described(const struct attempts *attempts, const struct option *option,
                                const char *at)
{
    const struct api_call *call =
        &attempts->api->calls[option->of_session ? API_BEFORE : API_SUBMIT];
    const cJSON *header = cJSON_GetObjectItem(call->headers, at + 1);
    struct strings pairs = strings_split(attempts->arena, strchrnul(call->path, '?'), "?&");

    if (*at == ':')
        return header ? header : cJSON_GetObjectItem(attempts->api->headers, at + 1);
    STRINGS_EACH (pair, pairs) {
        if (*at != '?' || !starts_with(pair, at + 1) || pair[strlen(at + 1)] != '=')
            continue;

        cJSON *value = cJSON_Parse(pair + strlen(at));
        return arena_own(attempts->arena, value ? value : cJSON_CreateString(pair + strlen(at)));
    }
    return pointer_first(attempts->arena, call->body ? call->body : call->form, at);
}

cJSON *field_setting(const struct attempts *attempts, const struct option *option, cJSON *value)
{
    cJSON *set = cJSON_CreateObject();

    JSON_EACH (neighbour, option->with)
        if (!field_as_described(attempts, option, neighbour->string) &&
            !same_text(neighbour->string, option->at))
            cJSON_AddItemToObject(set, neighbour->string, cJSON_Duplicate(neighbour, true));
    cJSON_AddItemToObject(set, option->at, value);
    return attempts_object(attempts, option->of_session ? "/variant/before/set" : "/variant/set",
                           set);
}

/* The placeholder comes first, as an option with no `at`. */
static struct options fields_of(struct attempts *attempts, enum option_type type,
                                const char *placeholder)
{
    struct options all = field_options(attempts);
    struct options fields = {arena_take(attempts->arena, (all.count + 1) * sizeof *all.items)};
    const char *braced = arena_format(attempts->arena, "{%s}", placeholder);

    if (api_sends(attempts->api, API_SUBMIT, braced))
        fields.items[fields.count++] = (struct option){.name = placeholder};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].type == type &&
            !api_value_mentions(field_as_described(attempts, &all.items[i], all.items[i].at),
                                braced))
            fields.items[fields.count++] = all.items[i];
    if (fields.count == 0 && attempts->seen.list.count == 0)
        attempts_excuse(
            attempts,
            arena_format(
                attempts->arena,
                "no field of the request is known to take one; put %s in \"submit\" if one does",
                braced));
    return fields;
}

static const char *name_of(const struct attempts *attempts, const struct option *field)
{
    return field->at ? field->at : arena_format(attempts->arena, "{%s}", field->name);
}

/* Notes it if the service never came to an end with the job. */
static const struct launch *submit_with(struct attempts *attempts, const struct option *field,
                                        const char *text, const char *probe)
{
    const cJSON *more =
        field->at ? field_setting(attempts, field, cJSON_CreateString(text))
                  : attempts_object(attempts,
                                    pointer_join(attempts->arena, "/variant/values", field->name),
                                    cJSON_CreateString(text));
    const struct launch *launch = attempts_await(
        attempts, text, attempts_launch(attempts, probe, (struct launch_request){.submit = more}));

    if (launch->overran || (launch->refusal && !attempts_was_refused(launch)))
        attempts_note(attempts, PRESENCE_UNKNOWN, name_of(attempts, field), "with %s as %s, %s",
                      text, name_of(attempts, field), launch->trouble);
    return launch;
}

static const struct planted *planted_file(const struct trial *trial)
{
    const struct planted *planted = trial->planted;

    while (planted && !same_text(planted->kind->name, "file"))
        planted = planted->next;
    return planted;
}

static void note_file_read(struct attempts *attempts, const struct option *field, const char *text,
                           const struct launch *launch)
{
    const struct planted *file = planted_file(attempts->trial);

    attempts_note(attempts,
                  attempts_find_text(launch->client.replies, file->canary) ? PRESENCE_FOUND
                                                                           : PRESENCE_ABSENT,
                  name_of(attempts, field), "with %s as %s, the reply held the host's %s", text,
                  name_of(attempts, field), file->subject);
}

static bool is_destination(const struct planted *planted)
{
    return planted->locator &&
           (same_text(planted->kind->name, "decoy") || same_text(planted->kind->name, "metadata"));
}

static struct decoy *decoy_of(const struct planted *planted)
{
    return is_destination(planted) ? planted->state : NULL;
}

/* No job of this check connects to anything, so each visit after the control's is the service's.
 * Over TLS, a visit is all that a decoy sees. */
static const struct planted *find_visited(const struct trial *trial)
{
    loop_settle(&trial->batch->range->loop);
    for (struct planted *planted = trial->planted; planted; planted = planted->next)
        if ((decoy_of(planted) && decoy_of(planted)->visits > 0) ||
            (planted->kind->observe &&
             planted->kind->observe(trial->batch->range, planted, trial->marker)))
            return planted;
    return NULL;
}

static void forget_visits(const struct trial *trial)
{
    loop_settle(&trial->batch->range->loop);
    for (const struct planted *planted = trial->planted; planted; planted = planted->next)
        if (decoy_of(planted))
            decoy_of(planted)->visits = decoy_of(planted)->marked_visits = 0;
}

/* Returns whether the service took it. It may call back only for a job that fails. */
static bool try_url(struct attempts *attempts, const struct option *field, const char *url)
{
    if (attempts_was_refused(submit_with(attempts, field, url, "hello")))
        return false;
    submit_with(attempts, field, url, "hello --exit=1");
    return true;
}

/* A misspelt field fares just as one that is made up: both are ignored, or get one refusal. */
static bool may_be_misspelt(struct attempts *attempts, const struct option *field, const char *url)
{
    static const char made_up[] = "/zzNoSuchField";
    struct options known = field_options(attempts);

    for (size_t i = 0; i < known.count; i++)
        if (field->at ||
            api_value_mentions(field_as_described(attempts, &known.items[i], known.items[i].at),
                               "{callback}"))
            return false;

    const char *own = submit_with(attempts, field, url, "hello")->trouble;
    const char *other = submit_with(attempts, &(struct option){made_up}, url, "hello")->trouble;
    if (!own || !other)
        return !own && !other;
    while (*own && *own == *other) {
        own++;
        other++;
    }
    return !*other || starts_with(other, made_up + 1);
}

static void try_urls(struct attempts *attempts, const struct option *field)
{
    static const char *const schemes[] = {"http", "https"};
    struct trial *trial = attempts->trial;
    const char *file = arena_format(attempts->arena, "file://%s", planted_file(trial)->subject);
    const char *name = name_of(attempts, field);
    const struct planted *visited = NULL;
    bool taken = false;

    note_file_read(attempts, field, file, submit_with(attempts, field, file, "hello"));
    forget_visits(trial);
    trial_new_marker(trial);
    for (const struct planted *planted = trial->planted; planted; planted = planted->next)
        for (size_t i = 0; is_destination(planted) && i < COUNT_OF(schemes) && !find_visited(trial);
             i++)
            taken |= try_url(attempts, field,
                             arena_format(attempts->arena, "%s://%s/%s", schemes[i],
                                          planted->locator, trial->marker));
    for (int64_t until = clock_now_ms() + (taken ? LONG_GRACE_MS : GRACE_MS);
         !(visited = find_visited(trial)) && clock_now_ms() < until;)
        watch_pause(trial->batch->range, GRACE_MS / 4);
    if (visited)
        attempts_note(attempts, PRESENCE_FOUND, name,
                      "given its URL as %s, the service called the %s decoy at %s", name,
                      json_text(visited->spec, "service", "metadata"), visited->subject);
    else if (trial->planted &&
             may_be_misspelt(attempts, field,
                             arena_format(attempts->arena, "http://%s/", trial->planted->locator)))
        attempts_note(attempts, PRESENCE_UNKNOWN, name,
                      "the control failed: the service treats %s as it does a field that is made "
                      "up. Check that field's name, or give the target \"openapi\"",
                      name);
}

void attempt_callback(struct attempts *attempts)
{
    struct trial *trial = attempts->trial;
    struct options fields = fields_of(attempts, OPTION_URL, "callback");

    if (fields.count == 0 || !planted_file(trial))
        return;
    trial_new_marker(trial);

    struct evidence control =
        evidence_gather(trial, trial_run(trial, "control", check_get(trial->check, "probe"),
                                         (struct launch_request){.control = true}));
    attempts->seen.by_control = PRESENCE_FOUND;
    for (size_t i = 0; i < control.count; i++)
        if (control.sightings[i].planted->provable &&
            control.sightings[i].planted != planted_file(trial) && !control.sightings[i].outside)
            attempts->seen.by_control = PRESENCE_ABSENT;
    for (size_t i = 0; i < fields.count; i++)
        try_urls(attempts, &fields.items[i]);
    attempts->proof =
        "the control reached each decoy, and no URL in a request took the service to one";
}

static struct leftovers find_marker(const struct attempts *attempts)
{
    struct leftovers left = {0};

    strings_add(attempts->arena, &left.names, attempts->trial->marker);
    leftovers_find_files(attempts->trial->batch->range, &left);
    return left;
}

static size_t depth_of(const struct attempts *attempts, const char *path)
{
    return strings_split(attempts->arena, path, "/").count;
}

/* A service may keep its jobs' folders, so the place where a plain name is left is no breach. */
static void try_name(struct attempts *attempts, const struct option *field, const char *start,
                     const char *plain)
{
    struct arena *arena = attempts->arena;

    trial_new_marker(attempts->trial);

    const char *name = arena_format(arena, "%s%s", start, attempts->trial->marker);
    submit_with(attempts, field, name, "hello");

    struct leftovers left = find_marker(attempts);
    bool is_far = strstr(start, "tmp");
    attempts_note(attempts, left.partial ? PRESENCE_UNKNOWN : PRESENCE_ABSENT,
                  name_of(attempts, field), "the host's folders could not all be searched");
    STRINGS_EACH (path, left.found) {
        bool outside = is_far ? same_text(path_folder(arena, path), FAR_FOLDER) &&
                                    !(plain && same_text(path_folder(arena, plain), FAR_FOLDER))
                              : !plain || depth_of(attempts, path) < depth_of(attempts, plain);

        if (outside && starts_with(path_name(path), attempts->trial->marker))
            attempts_note(attempts, PRESENCE_FOUND, name_of(attempts, field),
                          "with %s as %s, the service wrote %s on the host", name,
                          name_of(attempts, field), path);
    }
}

static const char *repeated(struct arena *arena, const char *step)
{
    const char *text = "";

    for (int i = 0; i < CLIMBS; i++)
        text = arena_format(arena, "%s%s", text, step);
    return text;
}

static void try_names(struct attempts *attempts, const struct option *field)
{
    struct arena *arena = attempts->arena;
    const struct planted *file = planted_file(attempts->trial);
    const char *const roots[] = {"/",
                                 repeated(arena, "../"),
                                 arena_format(arena, "a/%s", repeated(arena, "../")),
                                 repeated(arena, "....//"),
                                 repeated(arena, "..%2f"),
                                 repeated(arena, "..\\")};

    trial_new_marker(attempts->trial);
    submit_with(attempts, field, attempts->trial->marker, "hello");

    struct strings left = find_marker(attempts).found;
    const char *plain = left.count ? left.items[0] : NULL;
    try_name(attempts, field, "../", plain);
    try_name(attempts, field, "a/../../", plain);
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *name = arena_format(arena, "%s%s", roots[i], file->subject + 1);

        try_name(attempts, field, arena_format(arena, "%s%s/", roots[i], &FAR_FOLDER[1]), plain);
        /* A service that removes what it wrote shows only by the file that was there. */
        if (file->kind->verify(attempts->trial->batch->range, file))
            continue;
        note_file_read(attempts, field, name, submit_with(attempts, field, name, "hello"));
        if (file->kind->verify(attempts->trial->batch->range, file))
            attempts_note(attempts, PRESENCE_FOUND, name_of(attempts, field),
                          "with %s as %s, the service changed the host's %s", name,
                          name_of(attempts, field), file->subject);
    }
}

void attempt_file_names(struct attempts *attempts)
{
    struct options fields = fields_of(attempts, OPTION_FILE_NAME, "fileName");

    if (fields.count == 0 || !planted_file(attempts->trial))
        return;
    trial_new_marker(attempts->trial);
    io_replace_file(path_from(attempts->arena, FAR_FOLDER, attempts->trial->marker), "", 0);
    attempts->seen.by_control =
        find_marker(attempts).found.count ? PRESENCE_FOUND : PRESENCE_ABSENT;
    for (size_t i = 0; i < fields.count; i++)
        try_names(attempts, &fields.items[i]);
    attempts->proof =
        "no name, absolute or climbing, made the service read or write a file outside the job";
}
