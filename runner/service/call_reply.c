#include "lib/base64.h"
#include "lib/probe_format.h"
#include "runner/base/cut.h"
#include "runner/base/pointer.h"
#include "runner/service/call.h"

#include <signal.h>

enum {
    MOST_VALUES = 50000,
    MOST_NAMED = 8,
};

/* One reply, or two, from which a result is read. */
struct source {
    struct arena *arena;
    const cJSON *pointers, *root, *earlier;
};

static cJSON *parse(const char *text, size_t size, size_t most_values)
{
    struct json_fault fault;
    cJSON *value = NULL;

    return json_parse(text, size, most_values, &value, &fault) == 0 ? value : NULL;
}

/* An event stream has the JSON after "data:", and other lines beside it. */
static cJSON *parse_lines(const char *text, bool events)
{
    AUTO_JSON cJSON *list = cJSON_CreateArray();
    size_t marks = 0;

    for (const char *at = text; (at = strpbrk(at, ",\n")); at++)
        marks++;
    for (const char *line = text, *end; marks < MOST_VALUES && *line; line = end + (*end != 0)) {
        end = strchrnul(line, '\n');
        if (events && !starts_with(line, "data:"))
            continue;
        line += events ? strlen("data:") : 0;

        cJSON *value = parse(line, (size_t)(end - line), MOST_VALUES);
        if (!events && !cJSON_IsObject(value) && line + strspn(line, " \r") < end) {
            cJSON_Delete(value);
            return NULL;
        }
        if (value)
            cJSON_AddItemToArray(list, value);
    }
    return list->child ? cJSON_Duplicate(list, true) : NULL;
}

const cJSON *call_parse(struct arena *arena, const struct exchange *exchange)
{
    const char *text = buffer_text(&exchange->body);
    const char *type = http_header(arena, exchange, "Content-Type");
    cJSON *root = parse(text, exchange->body.size, MOST_VALUES);

    if (!root)
        root = parse_lines(text, type && starts_with(type, "text/event-stream"));
    return arena_own(arena, root ? root : cJSON_CreateString(text));
}

const char *call_refusal(struct arena *arena, const struct api *api,
                         const struct exchange *exchange, const cJSON *root)
{
    long status = exchange->status;

    if (status == 429 || status == 503 || pointer_holds(arena, root, api->busy))
        return "busy";
    if (status < 300)
        return pointer_holds(arena, root, api->refused) ? "bad-request" : NULL;
    return status < 400                     ? "redirected"
           : status == 401                  ? "unauthenticated"
           : status == 403                  ? "denied"
           : status == 404 || status == 410 ? "not-found"
           : status == 409                  ? "conflict"
           : status < 500                   ? "bad-request"
                                            : "failed";
}

static void list_places(struct arena *arena, const cJSON *value, const char *at,
                        struct strings *places)
{
    if (!value->child)
        strings_add(arena, places, arena_format(arena, "%.60s", at));
    JSON_EACH (child, value)
        if (places->count <= MOST_NAMED)
            list_places(arena, child, pointer_into(arena, at, value, child), places);
}

const char *call_describe_miss(struct arena *arena, const char *key, const char *pointer,
                               const cJSON *root)
{
    struct strings places = {0};

    if (!root->child)
        return arena_format(arena, "%s (%s) finds nothing, for the reply %s", key, pointer,
                            cJSON_IsString(root) && *root->valuestring ? "is not JSON"
                                                                       : "is empty");
    list_places(arena, root, "", &places);
    return arena_format(arena, "%s (%s) finds nothing in the reply, which has %s", key, pointer,
                        cut_join(arena, places, MOST_NAMED));
}

static const cJSON *find(const struct source *source, const char *key)
{
    const char *pointer = json_text(source->pointers, key, NULL);
    const cJSON *value = pointer_first(source->arena, source->root, pointer);

    return value ? value : pointer_first(source->arena, source->earlier, pointer);
}

/* Some services quote their numbers. */
static bool read_number(const cJSON *value, double *number)
{
    char *end = NULL;

    *number =
        cJSON_IsString(value) ? strtod(value->valuestring, &end) : cJSON_GetNumberValue(value);
    return (!end || (end != value->valuestring && !*end)) && *number > -1e15 && *number < 1e15;
}

static int read_signal(const cJSON *value)
{
    double number = 0;

    for (int signal = 1; cJSON_IsString(value) && signal < NSIG; signal++)
        if (sigabbrev_np(signal) && starts_with(value->valuestring, "SIG") &&
            same_text(value->valuestring + strlen("SIG"), sigabbrev_np(signal)))
            return signal;
    return read_number(value, &number) && number > 0 && number < NSIG ? (int)number : 0;
}

/* -1 if it is not known. Python gives a signal as a negative code. */
static int read_exit_code(const struct source *source)
{
    int signal = read_signal(find(source, "signal"));
    double code = 0;

    if (signal)
        return 128 + signal;
    if (!read_number(find(source, "exitCode"), &code) || code <= -NSIG || code > 255 ||
        (code < 0 && code > -2))
        return -1;
    return (int)(code < 0 ? 128 - code : code);
}

static void read_figures(const struct source *source, cJSON *record)
{
    static const struct {
        const char *key, *as;
        double factor;
    } figures[] = {{"durationMs", "durationMs", 1},
                   {"durationSeconds", "durationMs", 1000},
                   {"cpuMs", "cpuMs", 1},
                   {"cpuSeconds", "cpuMs", 1000},
                   {"peakMemoryKb", "peakMemoryKb", 1},
                   {"peakMemoryBytes", "peakMemoryKb", 1.0 / KIB}};
    double number = 0;

    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (read_number(find(source, figures[i].key), &number))
            cJSON_AddNumberToObject(record, figures[i].as,
                                    (double)(int64_t)(number * figures[i].factor));
    if (cJSON_IsString(find(source, "startedAt")))
        cJSON_AddStringToObject(record, "startedAt", find(source, "startedAt")->valuestring);
}

/* Returns the stream's text, or NULL if its pointer finds nothing. Base64 may come in lines. */
static const char *read_stream(const struct source *source, const char *key)
{
    struct arena *arena = source->arena;
    const char *pointer = json_text(source->pointers, key, NULL);
    const char *text = pointer_text(arena, source->root, pointer);
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(HTTP_LONGEST_REPLY);

    text = text ? text : pointer_text(arena, source->earlier, pointer);
    if (!text || !json_flag(source->pointers, "base64", false))
        return text;

    const char *joined = strings_join(arena, strings_split(arena, text, "\r\n"), "");
    return base64_decode(&bytes, joined, strlen(joined)) < 0
               ? text
               : arena_copy(arena, buffer_text(&bytes), bytes.size);
}

static void add_stream(cJSON *output, const char *key, const char *text)
{
    AUTO_BUFFER struct buffer encoded = BUFFER_WITH_LIMIT(2 * HTTP_LONGEST_REPLY);

    base64_encode(&encoded, text ? text : "", text ? strlen(text) : 0);
    cJSON_AddStringToObject(output, key, buffer_text(&encoded));
}

/* All the texts in a value, and in the JSON that they hold, each on lines of its own. */
static void gather_texts(struct arena *arena, const cJSON *value, struct strings *texts)
{
    cJSON *inner = cJSON_IsString(value) && strchr("{[", value->valuestring[0])
                       ? parse(value->valuestring, strlen(value->valuestring), MOST_VALUES)
                       : NULL;

    if (inner)
        value = arena_own(arena, inner);
    if (cJSON_IsString(value) && !same_text(value->string ? value->string : "", "type"))
        strings_add(arena, texts, value->valuestring);
    JSON_EACH (child, value)
        gather_texts(arena, child, texts);
}

/* A tool may give the same output as content and as structured content. */
static const char *read_tool_output(const struct source *source)
{
    static const char *const parts[] = {"structuredContent", "content"};
    const char *text = "";

    for (size_t i = 0; i < COUNT_OF(parts) && !strstr(text, PROBE_LINE_TAG " "); i++) {
        struct strings texts = {0};

        gather_texts(source->arena, json_get(source->root, parts[i]), &texts);
        text = strings_join(source->arena, texts, "\n");
    }
    return text;
}

/* A job that was killed may have no output, so only one that shows elsewhere proves a slip. */
static const char *find_slip(const struct source *source, const char *prints, bool failed)
{
    struct arena *arena = source->arena;
    const char *pointer = json_text(source->pointers, "stdout", "");
    const char *elsewhere = prints && strstr(prints, PROBE_LINE_TAG " ")
                                ? NULL
                                : pointer_to_text(arena, source->root, "\n" PROBE_LINE_TAG " ");

    if (elsewhere && !same_text(elsewhere, pointer) && source->root->child)
        return arena_format(arena, "result.stdout (%s) finds %s; the job's output is at %.80s",
                            pointer, prints ? "something else" : "nothing", elsewhere);
    return prints || failed || strpbrk(pointer, "=*")
               ? NULL
               : call_describe_miss(arena, "result.stdout", pointer, source->root);
}

const char *call_read_result(struct arena *arena, const struct api *api, const cJSON *root,
                             const cJSON *earlier, cJSON *record, cJSON *output)
{
    const struct source source = {arena, api->result, root, earlier};
    const char *theirs = value_text(arena, find(&source, "status"));
    const char *ours = json_text(json_get(api->result, "statuses"), theirs, "");
    const char *prints = json_get(api->result, "stdout") ? read_stream(&source, "stdout")
                                                         : read_tool_output(&source);
    bool has_code = !json_get(api->result, "exitCode") || find(&source, "exitCode");
    bool completed = same_text(ours, "Completed");
    int exit_code = !has_code && completed ? 0 : read_exit_code(&source);
    bool failed = exit_code > 0 || (*ours && !completed) || json_flag(root, "isError", false);

    cJSON_AddStringToObject(record, "status",
                            *ours && !completed ? ours
                            : failed            ? "Failed"
                                                : "Completed");
    if (exit_code >= 0)
        cJSON_AddNumberToObject(record, "exitCode", exit_code);
    cJSON_AddStringToObject(record, "detail",
                            exit_code >= 0 ? arena_format(arena, "exit code %d", exit_code)
                            : *theirs      ? arena_format(arena, "%.80s", theirs)
                                           : "no exit code");
    read_figures(&source, record);
    add_stream(output, "stdout", prints);
    add_stream(output, "stderr", read_stream(&source, "stderr"));

    const char *slip = json_get(api->result, "stdout") ? find_slip(&source, prints, failed) : NULL;
    if (!slip && !has_code && exit_code < 0 && prints && strstr(prints, " end "))
        return call_describe_miss(arena, "result.exitCode", json_text(api->result, "exitCode", ""),
                                  root);
    return slip;
}

cJSON *call_describe_reply(const struct api *api, const struct exchange *exchange, bool whole)
{
    AUTO_BUFFER struct buffer kept = BUFFER_WITH_LIMIT(256 * KIB);
    AUTO_BUFFER struct buffer encoded = BUFFER_WITH_LIMIT(2 * kept.limit);
    cJSON *http = cJSON_CreateObject();

    cJSON_AddNumberToObject(http, "status", (double)exchange->status);
    JSON_EACH (status, api->invalid)
        if (status->valueint == exchange->status)
            cJSON_AddTrueToObject(http, "invalid");
    if (!whole)
        return http;
    buffer_append_capped(&kept, buffer_text(&exchange->headers), exchange->headers.size);
    cJSON_AddBoolToObject(
        http, "cut",
        !buffer_append_capped(&kept, buffer_text(&exchange->body), exchange->body.size));
    base64_encode(&encoded, buffer_text(&kept), kept.size);
    cJSON_AddStringToObject(http, "output", buffer_text(&encoded));
    return http;
}
