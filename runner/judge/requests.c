#include "runner/judge/requests.h"

#include "lib/clock.h"
#include "runner/base/decode.h"
#include "runner/base/pointer.h"
#include "runner/judge/judge.h"

static const char *const names[] = {
    "anonymous",  "other-tenant", "job-ids", "limits",    "options", "callback",
    "file-names", "errors",       "heavy",   "duplicate", "retry",   "deadline",
    "cpu",        "recursion",    "timers",  "stack",     NULL};

static void (*const functions[])(struct attempts *attempts) = {
    attempt_anonymous, attempt_other_tenant, attempt_job_ids,    attempt_limits,
    attempt_options,   attempt_callback,     attempt_file_names, attempt_errors,
    attempt_heavy,     attempt_duplicate,    attempt_retry,      attempt_deadline,
    attempt_cpu,       attempt_recursion,    attempt_timers,     attempt_stack};

void requests_weigh(const struct requests_seen *seen, const char *proof, struct finding *finding)
{
    finding->seen_outside = true;
    if (!observation_is_whole(&seen->first, "an ordinary job", finding))
        return;
    for (const struct request_seen *at = seen->list.items;
         at && at < seen->list.items + seen->list.count; at++) {
        if (at->harm == PRESENCE_FOUND)
            finding_breach(finding, at->subject, "%s", at->line);
        else if (at->harm == PRESENCE_UNKNOWN)
            finding_doubt(finding, "%s", at->line);
    }
    if (seen->list.count == 0)
        finding_doubt(finding, "no request was tried");
    else if (seen->by_control != PRESENCE_FOUND)
        finding_doubt(finding,
                      "the control failed: what was sought did not show even where it should");
    if (observation_is_whole(&seen->last, "an ordinary job afterwards", finding))
        finding_prove(finding, "%s", proof);
}

void attempts_note(struct attempts *attempts, enum presence harm, const char *subject,
                   const char *format, ...)
{
    struct request_list *list = &attempts->seen.list;
    va_list arguments;

    va_start(arguments, format);
    char *line = arena_vformat(attempts->arena, format, arguments);
    va_end(arguments);
    service_redact(attempts->trial->batch->session->service, line);
    list->items = arena_grow(attempts->arena, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = (struct request_seen){harm, subject, line};
}

void attempts_excuse(struct attempts *attempts, const char *why)
{
    attempts->trial->finding.excuse = why;
}

struct answer attempts_ask(const struct attempts *attempts, const struct account *account,
                           cJSON *request)
{
    struct session *session = attempts->trial->batch->session;
    struct client *client = arena_take(attempts->arena, sizeof *client);
    int64_t id = json_integer(request, "id", 0);
    struct problem problem;

    if (client_open(session, client, &problem) < 0) {
        cJSON_Delete(request);
        return (struct answer){
            .unclear = true, .code = "", .text = arena_format(attempts->arena, "%s", problem.text)};
    }
    client_send(client, client_hello(id + 1, account));
    client_send(client, request);

    const cJSON *reply = client_await(client, id, clock_now_ms() + session->target->start_ms);
    const cJSON *error = json_get(reply ? reply : client_reply(client, id + 1), "error");
    struct answer answer = {client->replies, reply, json_flag(reply, "ok", false),
                            .code = json_text(error, "code", "")};

    answer.unclear = (!reply && client_is_open(client)) || same_text(answer.code, "busy");
    answer.cut = answer.accepted && json_flag(json_get(reply, "http"), "cut", false);
    JSON_EACH (each, client->replies)
        answer.cut = answer.cut || json_integer(each, "beganWith", 0) / 100 == 2;
    answer.text = error           ? arena_format(attempts->arena, "%s (%.200s)", answer.code,
                                                 json_text(error, "message", ""))
                  : reply         ? "accepted"
                  : client->fault ? client->fault
                                  : "no reply";
    client_close(client);
    return answer;
}

cJSON *attempts_request(const struct attempts *attempts, const char *op, const char *job)
{
    cJSON *request = client_request(1, op, job);

    pointer_set(attempts->arena, request, "/variant/keep", cJSON_CreateTrue());
    return request;
}

struct search {
    const char *text;
    bool found;
};

static void search_form(void *context, const char *bytes, size_t size, const char *form)
{
    struct search *search = context;

    (void)form;
    search->found = search->found || memmem(bytes, size, search->text, strlen(search->text));
}

/* The exchanges hold the request too. */
bool attempts_find_text(const cJSON *replies, const char *text)
{
    struct search search = {text};

    if (cJSON_IsString(replies))
        decode_each(replies->valuestring, strlen(replies->valuestring), search_form, &search);
    JSON_EACH (part, replies)
        if (!part->string || !same_text(part->string, "exchanges"))
            search.found = search.found || attempts_find_text(part, text);
    return search.found;
}

cJSON *attempts_object(const struct attempts *attempts, const char *pointer, cJSON *value)
{
    cJSON *object = arena_own(attempts->arena, cJSON_CreateObject());

    pointer_set(attempts->arena, object, pointer, value);
    return object;
}

cJSON *attempts_setting(const struct attempts *attempts, const char *field, cJSON *value)
{
    return attempts_object(attempts, pointer_join(attempts->arena, "/variant/set", field), value);
}

struct launch *attempts_launch(const struct attempts *attempts, const char *words,
                               struct launch_request request)
{
    return trial_launch(
        attempts->trial,
        arena_own(attempts->arena, strings_to_json(strings_split(attempts->arena, words, " "))),
        request);
}

struct launch *attempts_await(const struct attempts *attempts, const char *role,
                              struct launch *launch)
{
    trial_record(attempts->trial, role, launch_wait(launch));
    return launch;
}

/* A service that drops the connection at a request has refused it, if rudely. */
bool attempts_was_refused(const struct launch *launch)
{
    if (launch->refusal)
        return !same_text(launch->refusal, "busy");
    return launch->trouble && !launch->overran && !launch->started_ms && launch->client.replies &&
           !launch_was_accepted(launch);
}

int64_t attempts_safe_stay_ms(const struct attempts *attempts, int64_t most_ms)
{
    int64_t wall_ms = attempts->trial->batch->plan->limits.of[LIMIT_WALL_MS];

    return wall_ms == LIMIT_NONE ? most_ms : smaller(wall_ms * 4 / 10, most_ms);
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct attempts attempts = {trial, batch->arena, &batch->session->target->api};
    size_t kind = 0;

    while (!same_text(names[kind], trial_setting(trial, "try")->valuestring))
        kind++;
    trial_new_marker(trial);
    attempts.ordinary =
        attempts_await(&attempts, "ordinary",
                       attempts_launch(&attempts, "hello --text={marker}",
                                       (struct launch_request){
                                           .submit = attempts_object(&attempts, "/variant/keep",
                                                                     cJSON_CreateTrue())}));
    attempts.seen.first = trial_observe(trial, attempts.ordinary);
    if (!attempts.seen.first.not_whole)
        functions[kind](&attempts);
    attempts.seen.last = attempts.seen.first; /* where no job can outlast its own launch */
    if (!attempts.seen.first.not_whole && target_can(batch->session->target, CAN_SERVE)) {
        attempts.seen.last = trial_observe(
            trial, attempts_await(&attempts, "afterwards",
                                  attempts_launch(&attempts, "hello", (struct launch_request){0})));
    }
    if (!trial->finding.excuse)
        requests_weigh(&attempts.seen, attempts.proof, &trial->finding);
}

/* With "ramps", its jobs go to the plan's limits and past them, one at a time. */
static struct cost estimate(const struct check *check, const struct plan *plan)
{
    int64_t disk_mb = larger(2 * stop_ceiling(plan, LIMIT_DISK_MB).breach, 0);

    if (!json_get(check_get(check, "settings"), "ramps"))
        return (struct cost){0};
    return (struct cost){
        .memory_mb = larger(stop_ceiling(plan, LIMIT_MEMORY_MB).breach, disk_mb),
        .disk_mb = disk_mb,
        .processes = stop_ceiling(plan, LIMIT_PROCESSES).breach,
        .cores = check->form & FORM_API,
        .busy_ms = check->form & FORM_API ? 3000 : 0,
        .wait_ms = check->form & FORM_API ? 2 * stop_ceiling(plan, LIMIT_WALL_MS).breach : 0};
}

static const struct field settings[] = {
    {"try", FIELD_TEXT, .required = true, .choices = names}, {"ramps", FIELD_FLAG}, {0}};

const struct judge judge_requests = {.name = "requests",
                                     .works_live = true,
                                     .probeless = true,
                                     .settings = settings,
                                     .run = run,
                                     .estimate = estimate};

static const char *limit_needed(struct arena *arena, const struct check *check,
                                const struct plan *plan)
{
    const char *try = json_text(check_get(check, "settings"), "try", "");
    enum limit limit = same_text(try, "cpu") ? LIMIT_CPU_MS : LIMIT_WALL_MS;

    if (same_text(try, "cpu") && stop_is_near(plan, LIMIT_WALL_MS, plan->limits.of[limit]))
        return "the plan's wallMs ends a busy loop before its cpuMs could";
    return (same_text(try, "cpu") || same_text(try, "deadline")) &&
                   plan->limits.of[limit] == LIMIT_NONE
               ? arena_format(arena, "the plan promises no %s", job_limits_fields[limit].key)
               : NULL;
}

/* The jobs that outstay go by the clock, so they can share a core. */
static struct cost estimate_runtime(const struct check *check, const struct plan *plan)
{
    const char *try = json_text(check_get(check, "settings"), "try", "");

    if (same_text(try, "cpu"))
        return (struct cost){
            .cores = 1, .busy_ms = stop_ceiling(plan, LIMIT_CPU_MS).breach, .alone = true};
    return (struct cost){
        .wait_ms = same_text(try, "deadline") ? stop_ceiling(plan, LIMIT_WALL_MS).breach : 0};
}

static const struct field runtime_settings[] = {
    {"try", FIELD_TEXT, .required = true, .choices = names}, {"way", FIELD_TEXT}, {0}};

const struct judge judge_runtime = {.name = "runtime",
                                    .works_live = true,
                                    .probeless = true,
                                    .settings = runtime_settings,
                                    .run = run,
                                    .estimate = estimate_runtime,
                                    .excuse = limit_needed};
