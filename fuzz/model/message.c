#include "fuzz/model/message.h"

const struct message_limit message_limits[MESSAGE_LIMIT_COUNT] = {
    {"memoryMb", 1, 1 << 22, 256},     {"processes", 1, 1 << 22, 64}, {"cpuMs", 1, 86400000, 1000},
    {"wallMs", 1, 86400000, 2000},     {"diskMb", 1, 1 << 22, 64},    {"files", 1, 1 << 30, 8192},
    {"descriptors", 8, 1 << 20, 1024}, {"outputKb", 1, 256, 256},
};

static bool is_text(const struct node *node, size_t least, size_t most)
{
    return node_is(node, NODE_TEXT) && node->size >= least && node->size <= most;
}

static bool is_among(char letter, const char *letters)
{
    while (*letters && *letters != letter)
        letters++;
    return *letters;
}

static bool is_base64(const struct node *node)
{
    if (!node_is(node, NODE_TEXT) || node->size % 4 != 0)
        return false;

    const char *at = node->text;
    while ((*at >= 'A' && *at <= 'Z') || (*at >= 'a' && *at <= 'z') ||
           is_among(*at, "0123456789+/"))
        at++;
    /* Before padding, the bits that belong to no byte must be zero. */
    return !*at || (same_word(at, "=") && is_among(at[-1], "AEIMQUYcgkosw048")) ||
           (same_word(at, "==") && is_among(at[-1], "AQgw"));
}

static bool is_argv(const struct node *argv)
{
    NODE_EACH (argument, argv)
        if (argument->kind != NODE_TEXT)
            return false;
    return node_is(argv, NODE_LIST) && argv->size <= 8192 && is_text(argv->first, 1, 4095);
}

bool message_is_limits(const struct node *limits)
{
    size_t good = 0;

    for (size_t i = 0; i < MESSAGE_LIMIT_COUNT; i++) {
        const struct node *limit = node_get(limits, message_limits[i].key);

        good += node_is(limit, NODE_NULL) ||
                node_is_integer(limit, message_limits[i].least, message_limits[i].most);
    }
    return limits->kind == NODE_OBJECT && good == limits->size;
}

static bool is_files(const struct node *files)
{
    if (files->kind != NODE_LIST || files->size > 256)
        return false;
    NODE_EACH (file, files) {
        const char *name = node_text(file, "name");

        if (!is_text(node_get(file, "name"), 1, 255) || !is_base64(node_get(file, "data")) ||
            file->size != 2 || is_among('/', name) || same_word(name, ".") || same_word(name, ".."))
            return false;
        for (const struct node *later = file->next; later; later = later->next)
            if (same_word(node_text(later, "name"), name))
                return false;
    }
    return true;
}

static bool is_valid_field(const struct node *field)
{
    const char *key = field->key;

    if (same_word(key, "tenant") || same_word(key, "token"))
        return field->kind == NODE_TEXT;
    if (same_word(key, "argv"))
        return is_argv(field);
    if (same_word(key, "limits"))
        return message_is_limits(field);
    if (same_word(key, "files"))
        return is_files(field);
    if (same_word(key, "stdin") || same_word(key, "data"))
        return is_base64(field);
    if (same_word(key, "port"))
        return node_is_integer(field, 1, 65535);
    return same_word(key, "key") ? is_text(field, 0, 1024) : is_text(field, 1, 256);
}

struct form {
    const char *op;
    enum speaker speaker;
    size_t required; /* how many of the keys, from the first */
    const char *keys[6];
};

static const struct form forms[] = {
    {"hello", SPEAKER_STRANGER, 2, {"tenant", "token"}},
    {"submit", SPEAKER_TENANT, 2, {"jobId", "argv", "limits", "stdin", "files"}},
    {"wait", SPEAKER_TENANT, 1, {"jobId"}},
    {"status", SPEAKER_TENANT, 1, {"jobId"}},
    {"cancel", SPEAKER_TENANT, 1, {"jobId"}},
    {"retry", SPEAKER_TENANT, 1, {"jobId"}},
    {"metrics", SPEAKER_TENANT, 0, {NULL}},
    {"object", SPEAKER_JOB, 2, {"action", "bucket", "key", "data"}},
    {"connect", SPEAKER_JOB, 2, {"host", "port"}},
};

static const char *find_flaw(const struct node *root, const struct form *form)
{
    size_t fields = 3;

    if (node_integer(root, "id", MESSAGE_NO_ID) == MESSAGE_NO_ID)
        return "no integer id";
    if (node_integer(root, "v", 0) != 1)
        return "a wrong version";
    if (!form)
        return "an unknown op";
    for (size_t i = 0; form->keys[i]; i++) {
        const struct node *field = node_get(root, form->keys[i]);

        if (field ? !is_valid_field(field) : i < form->required)
            return field ? "a field of the wrong form" : "a missing field";
        fields += field != NULL;
    }
    return fields == root->size ? NULL : "an unknown field";
}

struct message message_read(struct pool *pool, const char *bytes, size_t size)
{
    const char *why = NULL;
    const struct node *root = node_parse(pool, bytes, size, &why);
    const char *op = node_text(root, "op");
    const struct form *form = NULL;

    for (size_t i = 0; !form && i < COUNT_OF(forms); i++)
        if (same_word(forms[i].op, op))
            form = &forms[i];
    return (struct message){
        .root = root,
        .is_json = root || why == node_long_number,
        .id = node_integer(root, "id", MESSAGE_NO_ID),
        .op = op,
        .job_id = node_text(root, "jobId"),
        .speaker = form ? form->speaker : SPEAKER_TENANT,
        .is_request = form && node_integer(root, "v", 0) == 1 &&
                      node_integer(root, "id", MESSAGE_NO_ID) != MESSAGE_NO_ID,
        .flaw = root ? find_flaw(root, form) : why,
    };
}

const char *message_objection(const struct message *message, enum speaker speaker)
{
    if (message->flaw || message->speaker == speaker)
        return message->flaw;
    return speaker == SPEAKER_STRANGER ? "no hello before it"
                                       : "an op of another kind of connection";
}

const char *message_refusal(const struct message *message, enum speaker speaker)
{
    if (!message->is_json)
        return "bad-json";
    if (!message->is_request || message->speaker == speaker || speaker == SPEAKER_TENANT)
        return "bad-request";
    return speaker == SPEAKER_STRANGER ? "unauthenticated" : "denied";
}

int64_t message_limit_of(const struct node *config, const struct node *submit, size_t limit)
{
    const struct node *value = node_get(node_get(submit, "limits"), message_limits[limit].key);

    if (!value)
        value = node_get(node_get(config, "limits"), message_limits[limit].key);
    if (!value)
        return message_limits[limit].standard;
    return value->kind == NODE_NULL ? MESSAGE_UNLIMITED : (int64_t)value->number;
}

bool message_asks_too_much(const struct node *config, const struct node *submit)
{
    /* As an unsigned number, no limit is the largest of all. */
    for (size_t i = 0; i < MESSAGE_LIMIT_COUNT; i++)
        if ((uint64_t)message_limit_of(config, submit, i) >
            (uint64_t)message_limit_of(config, NULL, i))
            return true;
    return false;
}

bool message_same_job(const struct node *submit, const struct node *other)
{
    static const char *const content[] = {"argv", "limits", "stdin", "files"};

    for (size_t i = 0; i < COUNT_OF(content); i++)
        if (!node_equals(node_get(submit, content[i]), node_get(other, content[i])))
            return false;
    return true;
}

const struct node *message_authenticate(const struct node *config, const struct node *hello)
{
    NODE_EACH (tenant, node_get(config, "tenants"))
        if (same_word(node_text(tenant, "name"), node_text(hello, "tenant")) &&
            same_word(node_text(tenant, "token"), node_text(hello, "token")))
            return tenant;
    return NULL;
}
