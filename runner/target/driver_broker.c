/* Runs a probe as a job of a broker: hello, submit and wait, on a connection of its own. */
#include "runner/target/launch.h"

#include "lib/base64.h"
#include "lib/clock.h"
#include "runner/target/service.h"

enum {
    HELLO = 1,
    SUBMIT,
    WAIT,
};

static cJSON *job_request(const struct launch *launch, int64_t id, const char *op)
{
    cJSON *request = wire_request(id, op);

    cJSON_AddStringToObject(request, "jobId",
                            json_text(launch->request.submit, "jobId", launch->nonce));
    return request;
}

static void start(struct launch *launch, struct strings probe)
{
    struct problem problem;

    if (wire_open(launch->session, &launch->wire, &problem) < 0) {
        launch->trouble = arena_format(launch->session->arena, "%s", problem.text);
        return;
    }

    cJSON *submit = job_request(launch, SUBMIT, "submit");
    cJSON_AddItemToObject(submit, "argv", strings_to_json(probe));
    JSON_EACH (extra, launch->request.submit)
        if (!json_get(submit, extra->string))
            cJSON_AddItemToObject(submit, extra->string, cJSON_Duplicate(extra, true));

    /* The broker's own start is no part of the job's. */
    launch->launched_ms = clock_now_ms();
    wire_send(&launch->wire, wire_hello(launch->session, HELLO, launch->request.tenant));
    wire_send(&launch->wire, submit);
    wire_send(&launch->wire, job_request(launch, WAIT, "wait"));
}

static struct job_record read_record(struct arena *arena, const cJSON *reply)
{
    const cJSON *given = json_get(reply, "record");
    const char *status = json_text(given, "status", "nothing");
    struct job_record record = {
        .replied = true,
        .given = given != NULL,
        .job_id = json_text(given, "jobId", ""),
        .tenant = json_text(given, "tenant", ""),
        .status = status,
        .why = json_text(given, "detail", json_text(given, "reason", "no reason")),
        .duration_ms = json_integer(given, "durationMs", 0),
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
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);

    launch->reply = reply;
    launch->record = read_record(launch->session->arena, reply);
    launch->exit_code =
        (int)smaller(larger(json_integer(json_get(reply, "record"), "exitCode", -1), -1), 255);
    launch->errors.text = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);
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
}

static const char *find_refusal(const struct launch *launch)
{
    static const char *const ops[] = {[HELLO] = "hello", [SUBMIT] = "submit", [WAIT] = "wait"};

    for (int id = HELLO; id <= WAIT; id++) {
        const cJSON *reply = wire_reply(&launch->wire, id);
        const cJSON *error = json_get(reply, "error");

        if (reply && !json_flag(reply, "ok", false))
            return arena_format(launch->session->arena, "the broker refused %s with %.40s (%.200s)",
                                ops[id], json_text(error, "code", "no code"),
                                json_text(error, "message", "no message"));
    }
    return NULL;
}

static const char *describe_closing(const struct launch *launch)
{
    const char *said = service_last_words(launch->session);

    if (launch->wire.fault)
        return launch->wire.fault;
    return arena_format(launch->session->arena, "the broker closed the connection%s%s",
                        *said ? " after it said: " : "", said);
}

static bool has_ended(struct launch *launch)
{
    const cJSON *reply = wire_reply(&launch->wire, WAIT);

    launch->trouble = find_refusal(launch);
    if (!launch->trouble && reply)
        take_reply(launch, reply);
    else if (!launch->trouble && launch->wire.watcher.fd < 0)
        launch->trouble = describe_closing(launch);
    if (!reply && !launch->trouble)
        return false;
    wire_close(&launch->wire);
    return true;
}

static void stop(struct launch *launch)
{
    wire_close(&launch->wire);
}

const struct driver driver_broker = {start, has_ended, stop};
