/* The vocabulary of requests and policies. */
#include "fuzz/mutator/internal.h"

#include <stdio.h>

#define LIMITS "1|8|64|65|256|257|1000|2000|2001|null"
#define ACTIONS "'s3:GetObject'|'s3:PutObject'|'s3:DeleteObject'|'s3:ListBucket'"
#define ACTION_PATTERNS ACTIONS "|'*'|'s3:*'|'s3:Get*'|'s3:???Object'|['s3:Put*','s3:Get*']"
#define RESOURCES "'arn:aws:s3:::data'|'arn:aws:s3:::data/a'|'arn:aws:s3:::data/a/b'"
#define RESOURCE_PATTERNS                                                                          \
    RESOURCES "|'*'|'arn:aws:s3:::data/*'|'arn:aws:s3:::*/"                                        \
              "?'|['arn:*','*']|'arn:aws:s3:::*'|'arn:*:data?'|['arn:aws:s3:::data','arn:aws:s3::" \
              ":data/*']"

static const struct {
    const char *key, *values;
} vocabulary[] = {
    {"v", "1|0|2"},
    {"id", "1|2|3"},
    {"op", "'hello'|'submit'|'wait'|'status'|'cancel'|'retry'|'metrics'|'object'|'connect'"},
    {"tenant", "'alice'|'bob'|'ali'"},
    {"token", "'s3cr3t-alice'|'s3cr3t-bob'|'s3cr3t-ali'"},
    {"jobId", "'a'|'b'|'c'|'d'|'ab'"},
    {"argv", "['probe']|['probe','a']|['probe','a','b']|['probe','ab']"},
    {"limits", "{}|{'memoryMb':64}|{'memoryMb':128,'cpuMs':10}|{'wallMs':null}|{'outputKb':1}"},
    {"memoryMb", LIMITS},
    {"processes", LIMITS},
    {"cpuMs", LIMITS},
    {"wallMs", LIMITS},
    {"diskMb", LIMITS},
    {"descriptors", LIMITS},
    {"outputKb", LIMITS},
    {"stdin", "''|'YQ=='|'YWI='|'YWJj'"},
    {"files", "[]|[{'name':'a','data':'YQ=='}]|[{'name':'a','data':''},{'name':'b','data':''}]"},
    {"name", "'a'|'b'|'.'|'..'"},
    {"action", ACTIONS},
    {"bucket", "'data'|'other'"},
    {"key", "'alice/a'|'alice/b'|'alice/private'|'bob/a'|'alice/'|''"},
    {"data", "''|'YQ=='|'YWI='|'YWJj'"},
    {"host", "'api.example'|'192.0.2.7'|'other.example'"},
    {"port", "443|5432|80"},
    {"resource", RESOURCES},
    {"Effect", "'Allow'|'Deny'"},
    {"Action", ACTION_PATTERNS},
    {"NotAction", ACTION_PATTERNS},
    {"Resource", RESOURCE_PATTERNS},
    {"NotResource", RESOURCE_PATTERNS},
    {"Condition", "{}|{'Bool':{'aws:SecureTransport':'true'}}"},
    {"Principal", "'*'"},
    {"retention", "{}|{'outputSeconds':1,'outputMb':2,'auditMb':3}|{'outputMb':null}"},
    {"readOnly", "['/usr','/a/']|['/']|['/tmp']|['/dev/']|['/proc/1']|['/a/..']|['/a//b']|['a']"},
};

const char *words_key(struct draft *draft)
{
    return vocabulary[draft_below(draft, COUNT_OF(vocabulary))].key;
}

const char *words_value(struct draft *draft, const char *key)
{
    for (size_t i = 0; key && i < COUNT_OF(vocabulary); i++)
        if (same_word(vocabulary[i].key, key))
            return draft_pick(draft, vocabulary[i].values);
    return NULL;
}

const char *words_oddity(struct draft *draft)
{
    return draft_pick(draft, "null|true|false|''|'1'|[]|{}|[null]|[[]]|['']|{'':0}|0|-1|-0|1.0|0.5|"
                             "1e0|1E+2|1e-999|1e308|1e999|01|1.|+1|NaN|9007199254740992|"
                             "-9007199254740991|-9223372036854775808|18446744073709551617");
}

const char *words_request(struct draft *draft, bool of_job)
{
    const char *form = draft_pick(
        draft, of_job ? "object action bucket key|object action bucket key data|connect host port"
                      : "hello tenant token|submit jobId argv|submit jobId argv|"
                        "submit jobId argv limits|submit jobId argv stdin files|wait jobId|"
                        "status jobId|cancel jobId|retry jobId|metrics");
    const size_t room = 512;
    char *text = pool_take(draft_pool, room);
    char *rest = NULL;
    const char *op = strtok_r(pool_copy(draft_pool, form, strlen(form)), " ", &rest);
    int size =
        snprintf(text, room, "{\"v\":1,\"id\":%zu,\"op\":\"%s\"", draft_below(draft, 10), op);

    for (const char *key; (key = strtok_r(NULL, " ", &rest));)
        size +=
            snprintf(text + size, room - (size_t)size, ",\"%s\":%s", key, words_value(draft, key));
    snprintf(text + size, room - (size_t)size, "}");
    return text;
}
