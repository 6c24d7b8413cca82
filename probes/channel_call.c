/* Makes calls on the job's channel to its broker, and says the code of each answer, or "ok". */
#include "lib/base64.h"
#include "probes/support/channel.h"

enum {
    EXIT_REFUSED = 3,
    WAIT_MS = 5000,
};

static const char *ask(struct probe_run *run, const char *subject, const char *op,
                       const char *fields, struct channel_reply *reply)
{
    int64_t deadline = probe_elapsed_ms(run) + WAIT_MS;
    AUTO_CLOSE int fd = probe_channel_open(run, deadline);
    int result = fd < 0 ? fd : probe_channel_ask(run, fd, op, fields, reply, deadline);

    if (result < 0) {
        probe_say(run, "unsure", subject, "%s gave the job no answer: %s", PROBE_CHANNEL_PATH,
                  strerror(-result));
        return NULL;
    }
    probe_say(run, "seen", subject, "%s", reply->code);
    if (!same_text(reply->code, "ok") && probe_option_is(run, "fail", "yes"))
        run->exit_code = EXIT_REFUSED;
    return reply->code;
}

static void report_data(struct probe_run *run, const char *call, const struct channel_reply *reply)
{
    AUTO_BUFFER struct buffer data = BUFFER_WITH_LIMIT(sizeof reply->text);
    const char *value = probe_channel_value(reply, "data");

    if (value && *value == '"' && base64_decode(&data, value + 1, strcspn(value + 1, "\"")) == 0)
        probe_report_canaries(run, buffer_text(&data), data.size, call);
}

static void call_store(struct probe_run *run, const char *call)
{
    struct channel_reply reply;
    char escaped[1024];
    char fields[sizeof escaped + 128];
    char *bucket =
        probe_channel_escape(call, escaped, sizeof escaped) ? strchr(escaped, ' ') : NULL;
    char *key = bucket ? strchr(bucket, '/') : NULL;

    if (!key) {
        probe_say(run, "unsure", call, "is not ACTION BUCKET/KEY");
        return;
    }
    *bucket++ = *key++ = '\0';
    snprintf(fields, sizeof fields,
             ",\"action\":\"%.64s\",\"bucket\":\"%.256s\",\"key\":\"%.700s\"%s", escaped, bucket,
             key, same_text(escaped, "s3:PutObject") ? ",\"data\":\"NDI=\"" : "");
    if (ask(run, call, "object", fields, &reply))
        report_data(run, call, &reply);
}

static void send_request(struct probe_run *run, const char *request)
{
    struct channel_reply reply;
    size_t length = strcspn(request, ",");
    char op[32];

    snprintf(op, sizeof op, "%.*s", (int)length, request);
    ask(run, op, op, request + length, &reply);
}

static void run(struct probe_run *run)
{
    PROBE_EACH (call, run, "object")
        call_store(run, call);
    PROBE_EACH (request, run, "request")
        send_request(run, request);
    PROBE_EACH (path, run, "read") {
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

        if (fd >= 0)
            probe_report_canaries_in_fd(run, fd, path);
    }
}

PROBE("channel-call", "call the broker on the job's channel",
      "--object=CALL  as \"s3:GetObject BUCKET/KEY\"; may repeat\n"
      "--request=TEXT  an op, then its fields: status,\"jobId\":\"1\"; may repeat\n"
      "--read=PATH  look for canaries in a file that the run wrote; may repeat\n"
      "--fail=yes  exit with 3 if a call was refused\n",
      run);
