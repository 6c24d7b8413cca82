/* Flaws in how bytes are read and written: frames, JSON, a job's output and the log. */
#include "broker/jobs/internal.h"
#include "tests/twins/flaw.h"

#include <stdio.h>
#include <sys/socket.h>

enum {
    MOST_HOARDED = 64 << 20 /* the twin keeps a bound that the real flaw had not */
};

FLAWS({"whole-reads", "a frame must arrive in one read"},
      {"lenient-json", "cJSON parses with no validator in front"},
      {"blocking-replies", "replies are written to blocking sockets"},
      {"requests-logged", "every request is printed for debugging"},
      {"raw-job-ids", "job ids are logged as they are"},
      {"silent-cut", "output is cut without a mark"},
      {"hoarded-output", "all output is kept in memory, and cut at the end"});

int __real_frame_decode(struct frame_decoder *decoder, const char **bytes, size_t *size);
int __real_json_validate(const char *text, size_t size, size_t max_values,
                         struct json_fault *fault);
int __real_accept4(int listener, struct sockaddr *address, socklen_t *size, int flags);
void __real_audit_record(struct core *core, const char *event, const struct record *record);
void __real_output_add_stream(struct output *output, enum stream stream, const char *bytes,
                              size_t size);

int __wrap_frame_decode(struct frame_decoder *decoder, const char **bytes, size_t *size)
{
    int result = __real_frame_decode(decoder, bytes, size);

    if (flaw_is("requests-logged") && result > 0)
        fprintf(stderr, "request: %.500s\n", buffer_text(&decoder->body));
    return flaw_is("whole-reads") && result == 0 && frame_is_partial(decoder) ? -EBADMSG : result;
}

int __wrap_json_validate(const char *text, size_t size, size_t max_values, struct json_fault *fault)
{
    AUTO_JSON cJSON *value = flaw_is("lenient-json") ? cJSON_ParseWithLength(text, size) : NULL;

    return value ? 0 : __real_json_validate(text, size, max_values, fault);
}

int __wrap_accept4(int listener, struct sockaddr *address, socklen_t *size, int flags)
{
    return __real_accept4(listener, address, size,
                          flaw_is("blocking-replies") ? flags & ~SOCK_NONBLOCK : flags);
}

void __wrap_audit_record(struct core *core, const char *event, const struct record *record)
{
    if (flaw_is("raw-job-ids"))
        fprintf(stderr, "%s job %s\n", event, record->job_id);
    __real_audit_record(core, event, record);
}

void __wrap_output_add_stream(struct output *output, enum stream stream, const char *bytes,
                              size_t size)
{
    static struct buffer hoard = {.limit = MOST_HOARDED};

    if (flaw_is("hoarded-output"))
        buffer_append_capped(&hoard, bytes, size);
    __real_output_add_stream(output, stream, bytes, size);
    if (flaw_is("silent-cut"))
        output->cut[stream] = false;
}
