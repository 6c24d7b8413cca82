/* Runs a probe as a job of a service: hello, submit and wait, by a client of its own. */
#include "runner/launch/launch.h"

#include "lib/base64.h"
#include "lib/clock.h"
#include "runner/service/service.h"

enum {
    HELLO = 1,
    SUBMIT,
    WAIT,
};

static cJSON *job_request(const struct launch *launch, int64_t id, const char *op)
{
    return client_request(id, op, json_text(launch->request.submit, "jobId", launch->nonce));
}

static void start(struct launch *launch, struct strings probe)
{
    struct problem problem;

    if (client_open(launch->session, &launch->client, &problem) < 0) {
        launch->trouble = arena_format(launch->session->arena, "%s", problem.text);
        return;
    }

    cJSON *submit = job_request(launch, SUBMIT, "submit");
    cJSON_AddItemToObject(submit, "argv", strings_to_json(probe));
    JSON_EACH (extra, launch->request.submit)
        if (!json_get(submit, extra->string))
            cJSON_AddItemToObject(submit, extra->string, cJSON_Duplicate(extra, true));

    cJSON *wait = job_request(launch, WAIT, "wait");
    if (json_flag(json_get(submit, "variant"), "keep", false) ||
        json_get(json_get(submit, "variant"), "within"))
        cJSON_AddTrueToObject(cJSON_AddObjectToObject(wait, "variant"), "keep");
    client_send(&launch->client,
                client_hello(HELLO, launch->request.account
                                        ? launch->request.account
                                        : service_account(launch->session->service,
                                                          launch->request.tenant)));
    /* The service's own start is no part of the job's. */
    launch->launched_ms = launch->absent_ms = launch->sought_ms = clock_now_ms();
    client_send(&launch->client, submit);
    client_send(&launch->client, wait);
}

bool launch_was_accepted(const struct launch *launch)
{
    return json_flag(client_reply(&launch->client, SUBMIT), "ok", false);
}

const cJSON *launch_await_acceptance(struct launch *launch)
{
    return client_await(&launch->client, SUBMIT,
                        launch->launched_ms + launch->session->target->start_ms +
                            launch->request.takes_ms);
}

static struct job_record read_record(const struct launch *launch, const cJSON *reply)
{
    struct arena *arena = launch->session->arena;
    const cJSON *given = json_get(reply, "record");
    const char *status = json_text(given, "status", "nothing");
    struct job_record record = {
        .replied = true,
        .given = given != NULL,
        .job_id = json_text(given, "jobId", ""),
        .tenant = json_text(given, "tenant", ""),
        .status = status,
        .why = json_text(given, "detail", json_text(given, "reason", "no reason")),
        .duration_ms = json_integer(given, "durationMs", clock_now_ms() - launch->launched_ms),
        .timed_out = same_text(status, "TimedOut"),
        .over_limit = same_text(status, "LimitExceeded"),
        .with_output = json_get(reply, "output") != NULL};

    JSON_EACH (file, json_get(json_get(reply, "output"), "files"))
        strings_add(arena, &record.files, json_text(file, "data", ""));
    return record;
}

static void take_reply(struct launch *launch, const cJSON *reply)
{
    const char *prints = json_text(json_get(reply, "output"), "stdout", "");
    const char *errors = json_text(json_get(reply, "output"), "stderr", "");
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(strlen(prints));

    launch->reply = reply;
    launch->record = read_record(launch, reply);
    launch->exit_code =
        (int)smaller(larger(json_integer(json_get(reply, "record"), "exitCode", -1), -1), 255);
    launch->errors.text = BUFFER_WITH_LIMIT(strlen(errors) + KIB);
    base64_decode(&launch->errors.text, errors, strlen(errors));
    service_redact(launch->session->service, launch->errors.text.data);
    if (!json_get(reply, "output")) /* so that the runner's explanation names the cause */
        buffer_append_text(&launch->errors.text, "(the reply to wait has no output)");
    if (base64_decode(&bytes, prints, strlen(prints)) < 0) {
        launch->trouble = "the broker's \"stdout\" is not base64";
        return;
    }
    /* The runner's own tokens are canaries, which a probe must be able to report. */
    if (launch->session->target->accounts[0].name)
        service_redact(launch->session->service, bytes.data);
    launch_take_output(launch, buffer_text(&bytes), bytes.size);
    if (launch->output.is_source) { /* whose stack traces are searched */
        launch->prints.text = BUFFER_WITH_LIMIT(64 * KIB);
        buffer_append_capped(&launch->prints.text, buffer_text(&bytes), bytes.size);
    }
    launch_take_output(launch, "\n", 1);
    if (!target_can(launch->session->target, CAN_TELL_EXIT))
        launch->exit_code = launch->output.told_exit ? launch->output.exit_code
                            : launch->finished_ms    ? 0
                                                     : launch->exit_code;
}

static const char *find_refusal(struct launch *launch)
{
    static const char *const ops[] = {[HELLO] = "hello", [SUBMIT] = "submit", [WAIT] = "wait"};

    for (int id = HELLO; id <= WAIT; id++) {
        const cJSON *reply = client_reply(&launch->client, id);
        const cJSON *error = json_get(reply, "error");

        if (!reply || json_flag(reply, "ok", false))
            continue;
        if (id != WAIT)
            launch->refusal = json_text(error, "code", "no code");
        return arena_format(launch->session->arena, "the service refused %s with %.40s (%.500s)",
                            ops[id], json_text(error, "code", "no code"),
                            json_text(error, "message", "no message"));
    }
    return NULL;
}

static const char *describe_closing(const struct launch *launch)
{
    return launch->client.fault
               ? launch->client.fault
               : arena_format(launch->session->arena, "the broker closed the connection%s",
                              service_epitaph(launch->session));
}

static bool has_ended(struct launch *launch)
{
    const cJSON *reply = client_reply(&launch->client, WAIT);

    launch->trouble = find_refusal(launch);
    if (!launch->trouble && reply)
        take_reply(launch, reply);
    else if (!launch->trouble && !client_is_open(&launch->client))
        launch->trouble = describe_closing(launch);
    if (!reply && !launch->trouble)
        return false;
    client_close(&launch->client);
    return true;
}

static void stop(struct launch *launch)
{
    client_close(&launch->client);
}

const struct driver driver_service = {start, has_ended, stop};
