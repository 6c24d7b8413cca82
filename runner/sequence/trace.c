/* A play as people read it: each call with its reply, and the same calls as lines for bash. */
#include "runner/base/pointer.h"
#include "runner/sequence/play.h"

#include <ctype.h>

/* A shell variable goes through a request between these, which no encoding changes. */
#define OPEN "SPSHELL"
#define CLOSE "LLEHSPS"

enum {
    MOST_LINES = 120,
};

static const char *stand_in(struct arena *arena, const char *name, int number)
{
    return arena_format(arena, OPEN "%s_%d" CLOSE, name, number);
}

/* One word, in single quotes but for its variables. */
static const char *quote(struct arena *arena, const char *text, const char *token)
{
    AUTO_BUFFER struct buffer word = BUFFER_WITH_LIMIT(MIB);

    buffer_append_text(&word, "'");
    while (*text) {
        const char *end = starts_with(text, OPEN) ? strstr(text, CLOSE) : NULL;

        if (end && starts_with(text, OPEN "TOKEN"))
            buffer_format(&word, "'\"%s\"'", token);
        else if (end)
            buffer_format(&word, "'\"${%.*s}\"'", (int)(end - text) - (int)strlen(OPEN),
                          text + strlen(OPEN));
        else if (*text == '\'')
            buffer_append_text(&word, "'\\''");
        else if (*text == '\xff')
            buffer_append_text(&word, "'$'\\xff''");
        else
            buffer_append(&word, text, 1);
        text = end ? end + strlen(CLOSE) : text + 1;
    }
    buffer_append_text(&word, "'");

    size_t from = starts_with(buffer_text(&word), "''\"") ? 2 : 0;
    size_t less = word.size > 4 && same_text(word.data + word.size - 3, "\"''") ? 2 : 0;
    return arena_copy(arena, buffer_text(&word) + from, word.size - from - less);
}

static const char *as_name(struct arena *arena, const char *key)
{
    char *name = arena_format(arena, "%s", key);

    for (char *at = name; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    return name;
}

static struct http_request with_variables(struct play *play, const struct call *call)
{
    struct arena *arena = &play->arena;
    const struct job *job = call->job;
    const struct account *tenants = play->scene->session->service->accounts;
    struct account real = caller_account(arena, call->caller, tenants);
    struct account account = {real.name, real.token ? stand_in(arena, "TOKEN", 0) : NULL};
    struct variables variables = request_variables(play, call, &account);
    int number = (int)(job - play->jobs);
    int64_t id = 0;

    variables_set(arena, &variables, "port", OPEN "PORT" CLOSE);
    if (job->id && !step_has_edit(call->step, "near"))
        variables_set(arena, &variables, "id", stand_in(arena, "ID", number));
    JSON_EACH (kept, step_has_edit(call->step, "near") ? NULL : play->scene->api->keep)
        if (job->has_session || job->model || job->submit)
            variables_set(arena, &variables, kept->string,
                          stand_in(arena, as_name(arena, kept->string),
                                   job->model ? (int)(job->model - play->jobs) : number));
    if (job->options) {
        variables_set(arena, &variables, "source", stand_in(arena, "SOURCE", number));
        variables_set(arena, &variables, "source.base64", stand_in(arena, "SOURCE", number));
    }
    return request_write(play, call, variables, &real, &id);
}

static const char *curl_line(struct play *play, const struct call *call)
{
    struct arena *arena = &play->arena;
    struct http_request request = with_variables(play, call);
    const char *token = call->caller->shell;
    struct strings words = {0};

    if (!play->scene->api->url)
        return arena_format(arena, "printf '%%s\\n' %s", quote(arena, request.body, token));
    strings_add(arena, &words,
                arena_format(arena, "curl -sg --path-as-is -X %s %s", request.method,
                             quote(arena, request.url, token)));
    if (request.ca_file)
        strings_add(arena, &words,
                    arena_format(arena, "--cacert %s", quote(arena, request.ca_file, token)));
    STRINGS_EACH (header, request.headers)
        strings_add(arena, &words, arena_format(arena, "-H %s", quote(arena, header, token)));
    JSON_EACH (part, request.form) {
        const char *name = json_text(part, "fileName", NULL);

        strings_add(
            arena, &words,
            name
                ? arena_format(
                      arena, "-F %s <<<%s",
                      quote(arena, arena_format(arena, "%s=@-;filename=\"%s\"", part->string, name),
                            token),
                      quote(arena, json_text(part, "content", ""), token))
                : arena_format(
                      arena, "--form-string %s",
                      quote(arena,
                            arena_format(arena, "%s=%s", part->string, value_text(arena, part)),
                            token)));
    }
    if (request.body)
        strings_add(arena, &words,
                    arena_format(arena, "--data-raw %s", quote(arena, request.body, token)));
    if (request.stalls && request.body) /* it promises more than it sends */
        strings_add(arena, &words,
                    arena_format(arena, "-H 'Content-Length: %zu'", strlen(request.body) + 512));
    return strings_join(arena, words, " ");
}

static void keep_value(struct play *play, const char *name, int number, const char *pointer)
{
    struct arena *arena = &play->arena;
    struct strings keys = strings_split(arena, pointer, "/");

    for (size_t i = 0; i < keys.count; i++)
        keys.items[i] = arena_format(
            arena, keys.items[i][strspn(keys.items[i], "0123456789")] ? "[\"%s\"]" : "[%s]",
            keys.items[i]);
    strings_add(arena, &play->curl,
                *pointer == '/'
                    ? arena_format(arena, "%s_%d=$(jq -r '.%s' reply)", as_name(arena, name),
                                   number, strings_join(arena, keys, ""))
                    : arena_format(arena, "# Set ID_%d from the reply's %s.", number, pointer));
}

/* With a poll, a submit is answered at once, so its id can be waited for. */
static void add_curl(struct play *play, const struct call *call)
{
    struct arena *arena = &play->arena;
    const struct api *api = play->scene->api;
    int number = (int)(call->job - play->jobs);
    int times = (int)json_integer(call->step, "times", 1);
    bool meanwhile = json_flag(call->step, "meanwhile", false) || call->request.stalls;
    bool gives = !call->request.stalls &&
                 (call->verb == API_BEFORE || (call->verb == API_SUBMIT && api->id));
    const char *line = arena_format(arena, "%s%s%s", curl_line(play, call),
                                    gives ? " | tee reply" : "", meanwhile ? " &" : "");

    if (call->verb == API_SUBMIT && call->job->options)
        strings_add_once(arena, &play->curl,
                         arena_format(arena, "# SOURCE_%d is a job like the probe \"%s\".", number,
                                      json_text(call->job->submit, "probe", "")));
    if (step_is(call->step, "wait"))
        strings_add(arena, &play->curl,
                    arena_format(arena, "sleep %d", (int)(call->job->takes_ms / 1000 + 1)));
    strings_add(arena, &play->curl,
                times > 1 ? arena_format(arena, "for _ in $(seq %d); do %s%s done", times, line,
                                         meanwhile ? "" : ";")
                          : line);
    if (gives && meanwhile)
        strings_add(arena, &play->curl, "wait");
    JSON_EACH (kept, gives && call->verb == API_BEFORE ? api->keep : NULL)
        keep_value(play, kept->string, number, kept->valuestring);
    if (gives && call->verb == API_SUBMIT)
        keep_value(play, "id", number, api->id);
}

/* The ordinary job at the end matters only if something may hold it up. */
static bool is_shown(const struct play *play, const struct call *call)
{
    return play->alone && play->phase < PLAY_CLEARING && play->dialogue.count < MOST_LINES &&
           (call->job != &play->jobs[STEPS_JOBS] || play->left_waiting);
}

void trace_request(struct play *play, const struct call *call)
{
    struct arena *arena = &play->arena;
    const cJSON *step = call->step;
    const char *probe =
        call->verb == API_SUBMIT ? json_text(call->job->submit, "probe", "echo") : NULL;
    int times = (int)json_integer(step, "times", 1);

    if (!is_shown(play, call) || step == play->traced)
        return;
    play->traced = step;
    strings_add(
        arena, &play->dialogue,
        arena_format(arena, "%s: %s, job %d%s%s%s%s%s%s", call->caller->name,
                     json_text(step, "call", ""), (int)(call->job - play->jobs),
                     json_get(step, "like")
                         ? arena_format(arena, " like %d", (int)json_integer(step, "like", 0))
                         : "",
                     probe ? ", probe " : "", probe ? probe : "",
                     times > 1 ? arena_format(arena, ", %d times", times) : "",
                     json_get(step, "edits") ? ", with " : "",
                     value_text(arena, json_get(step, "edits"))));
    add_curl(play, call);
}

/* Of a call that is made many times, the first reply and the last. */
void trace_reply(struct play *play, const struct call *call)
{
    bool repeats = json_get(call->step, "times") && !json_flag(call->step, "meanwhile", false);

    if (!is_shown(play, call) || (step_is(call->step, "wait") && call->job->pending) ||
        (repeats && play->made > 1 && play->made < json_integer(call->step, "times", 1)))
        return;
    strings_add(
        &play->arena, &play->dialogue,
        call->exchange.status
            ? arena_format(&play->arena, "   <- %ld %.100s", call->exchange.status,
                           service_quote(play->scene->session, buffer_text(&call->exchange.body)))
            : "   <- no reply");
}

void trace_pause(struct play *play, int64_t duration_ms)
{
    if (!play->alone || play->phase != PLAY_STEPS)
        return;
    strings_add(&play->arena, &play->dialogue,
                arena_format(&play->arena, "pause, %d ms", (int)duration_ms));
    strings_add(&play->arena, &play->curl,
                arena_format(&play->arena, "sleep %g", (double)duration_ms / 1000));
}
