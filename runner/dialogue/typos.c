#include "runner/dialogue/typos.h"

#include "lib/text.h"

#define REPLY_KEYS "id ok error record output metrics data http"
#define ERROR_KEYS "code message retryable"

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

static bool is_near_miss(const struct spelling *spelling)
{
    return spelling->nearest && !same_text(spelling->nearest, spelling->word) &&
           spelling->distance <= 2 && spelling->distance * 3 <= strlen(spelling->word);
}

static const struct inside *inside_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(insides); i++)
        if (same_text(insides[i].key, key))
            return &insides[i];
    return NULL;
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
            if (here->closed || is_near_miss(&spelling))
                return document_refuse(document, member, problem,
                                       "nothing here is called \"%.60s\"; did you mean \"%s\"?",
                                       member->string, spelling.nearest);
        } else if (next && check_keys(arena, document, member, next, problem) < 0) {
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
        if (!known && is_near_miss(&spelling))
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
