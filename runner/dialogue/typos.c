#include "runner/dialogue/typos.h"

#include "lib/text.h"

#define REPLY_KEYS "id ok error record output metrics data http"
#define ERROR_KEYS "code message retryable"
#define CODES "bad-frame bad-json bad-request unauthenticated denied not-found conflict busy"

enum {
    LONGEST_NAME = 64
};

static const struct inside {
    const char *key;
    const char *keys;
    bool closed; /* it has no others */
} insides[] = {
    {"reply", REPLY_KEYS},
    {"later", REPLY_KEYS},
    {"replies", REPLY_KEYS},
    {"error", ERROR_KEYS},
    {"refusal", ERROR_KEYS},
    {"record", "jobId tenant attempt status exitCode signal startedAt sandbox durationMs cpuMs "
               "peakMemoryKb reason class outputExpired retryable detail"},
    {"output", "stdout stderr stdoutCut stderrCut stdoutKb stderrKb files"},
    {"metrics", "queued running submitted duplicates retries refused callsAllowed callsDenied "
                "cpuMs ended reasons"},
    {"limits", "memoryMb processes cpuMs wallMs diskMb files descriptors outputKb", true},
};

#define FLAG_KEYS "ok retryable started whole silent closed outputExpired stdoutCut stderrCut"
#define NUMBER_KEYS                                                                                \
    "attempt exitCode signal durationMs peakMemoryKb lastedMs startedAfterSeconds stdoutKb "       \
    "stderrKb survivors storeTotal grewMb allKb queued running submitted duplicates retries "      \
    "refused callsAllowed callsDenied memoryMb processes cpuMs wallMs diskMb descriptors outputKb"

/* The words that a key's value may be. A broker may have more. */
static const struct {
    const char *key, *words;
} vocabularies[] = {
    {"status", "Queued Running Completed Failed TimedOut LimitExceeded Cancelled Lost"},
    {"reason", "exited startup crash timeout permission network input memory cpu processes disk "
               "killed cancelled lost"},
    {"class", "validation infrastructure limit application"},
    {"code", CODES},
    {"answers", "ok " CODES},
    {"kind", "command broker script http mcp"},
};

static const struct inside *inside_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(insides); i++)
        if (same_text(insides[i].key, key))
            return &insides[i];
    return NULL;
}

/* What a value of this key must be, if this one is not that; or else NULL. */
static const char *type_missed(struct arena *arena, const char *key, const cJSON *value)
{
    if (strings_contain(strings_split(arena, FLAG_KEYS, " "), key) && !cJSON_IsBool(value))
        return "true or false, without quotes";
    if (strings_contain(strings_split(arena, NUMBER_KEYS, " "), key) && !cJSON_IsNumber(value))
        return "a plain number, without quotes or a unit";
    return inside_of(key) ? "an object, {...}" : NULL;
}

static int check_word(struct arena *arena, const struct document *document, const char *key,
                      const cJSON *value, struct problem *problem)
{
    struct spelling spelling = {.word = value->valuestring};

    for (size_t i = 0; i < COUNT_OF(vocabularies); i++) {
        if (!same_text(vocabularies[i].key, key))
            continue;

        struct strings words = strings_split(arena, vocabularies[i].words, " ");
        if (strings_contain(words, spelling.word))
            return 0;
        STRINGS_EACH (word, words)
            spelling_offer(&spelling, word);
    }
    return spelling_is_slip(&spelling)
               ? document_refuse(document, value, problem,
                                 "\"%s\" is never \"%.60s\"; did you mean \"%s\"?", key,
                                 spelling.word, spelling.nearest)
               : 0;
}

/* Each plain value that the pattern compares with the key's. A placeholder may become any. */
static int check_values(struct arena *arena, const struct document *document, const char *key,
                        const cJSON *pattern, struct problem *problem)
{
    JSON_EACH (part, pattern)
        if ((!part->string || text_is_like(part->string, "$@(any|not|each)") ||
             (same_text(part->string, "$has") && same_text(key, "answers"))) &&
            check_values(arena, document, key, part, problem) < 0)
            return -EINVAL;
    if (cJSON_IsObject(pattern) || cJSON_IsArray(pattern) || cJSON_IsNull(pattern) ||
        (cJSON_IsString(pattern) && strchr(pattern->valuestring, '{')))
        return 0;

    const char *type = type_missed(arena, key, pattern);
    if (type)
        return document_refuse(document, pattern, problem, "this never matches: \"%s\" is %s", key,
                               type);
    return cJSON_IsString(pattern) ? check_word(arena, document, key, pattern, problem) : 0;
}

static int check_keys(struct arena *arena, const struct document *document, const cJSON *pattern,
                      const struct inside *here, struct problem *problem)
{
    struct strings known = strings_split(arena, here->keys, " ");

    JSON_EACH (member, pattern) {
        bool is_key = member->string && member->string[0] != '$';
        const struct inside *next = is_key ? inside_of(member->string) : here;
        struct spelling spelling = {.word = member->string};

        if (is_key && !strings_contain(known, member->string)) {
            STRINGS_EACH (key, known)
                spelling_offer(&spelling, key);
            if (here->closed || spelling_is_slip(&spelling))
                return document_refuse(document, member, problem,
                                       "nothing here is called \"%.60s\"; did you mean \"%s\"?",
                                       member->string, spelling.nearest);
        } else if ((is_key && check_values(arena, document, member->string, member, problem) < 0) ||
                   (next && check_keys(arena, document, member, next, problem) < 0)) {
            return -EINVAL;
        }
    }
    return 0;
}

int typos_check_pattern(struct arena *arena, const struct document *document, const cJSON *pattern,
                        const char *keys, struct problem *problem)
{
    return check_keys(arena, document, pattern, &(struct inside){.keys = keys, .closed = true},
                      problem);
}

static const char *find_in_text(struct arena *arena, struct variables variables, const char *text)
{
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        size_t length = strcspn(brace + 1, "{}");
        bool known = false;

        if (brace[1 + length] != '}' || length > LONGEST_NAME || (brace > text && brace[-1] == '$'))
            continue;

        struct spelling spelling = {.word = arena_copy(arena, brace + 1, length)};
        for (const struct variable *each = variables.first; each && !known; each = each->next) {
            known = same_text(each->name, spelling.word);
            spelling_offer(&spelling, each->name);
        }
        if (!known && spelling_is_slip(&spelling))
            return arena_format(arena, "there is no placeholder {%s}; did you mean {%s}?",
                                spelling.word, spelling.nearest);
    }
    return NULL;
}

const char *typos_find_placeholder(struct arena *arena, struct variables variables,
                                   const cJSON *value)
{
    const char *typo =
        cJSON_IsString(value) ? find_in_text(arena, variables, value->valuestring) : NULL;

    JSON_EACH (member, value)
        typo = typo ? typo : typos_find_placeholder(arena, variables, member);
    return typo;
}
