/*
 * An effect is named by its content. Its entry counts how often it was carried out in all, and how
 * often the current attempt has asked for it: the n-th time that an attempt asks is carried out
 * only if no attempt got that far before.
 */
#include "broker/jobs/internal.h"

#include <inttypes.h>
#include <stdio.h>

struct entry {
    int64_t attempt, asked, done, begun;
};

void journal_name(const struct object_call *call, char name[SHA256_HEX_SIZE])
{
    const char *const texts[] = {object_action_names[call->action], call->bucket, call->key,
                                 call->data};
    struct sha256 hash;

    sha256_start(&hash);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sha256_add(&hash, texts[i], strlen(texts[i]) + 1);
    sha256_hex(&hash, name);
}

static int load(struct core *core, const struct job *job, const char *name, struct entry *entry)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(128);
    int64_t *const fields[] = {&entry->attempt, &entry->asked, &entry->done, &entry->begun};
    int result = core->store->load_part(core->store, &job->record, name, &text);
    char *at = text.data;

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = at ? strtoll(at, &at, 10) : 0;
    if (entry->attempt != job->record.attempt)
        entry->asked = 0;
    return result == -ENOENT ? 0 : result;
}

static int save(struct core *core, const struct job *job, const char *name,
                const struct entry *entry)
{
    char text[128];
    int size = snprintf(text, sizeof text, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64,
                        job->record.attempt, entry->asked, entry->done, entry->begun);

    return core->store->save(core->store, &job->record, &(struct part){name, text, (size_t)size});
}

int journal_begin(struct core *core, const struct job *job, const char *name)
{
    struct entry entry;
    int result = load(core, job, name, &entry);
    if (result < 0)
        return result;

    bool repeated = entry.asked < entry.done;
    if (repeated)
        entry.asked++;
    else if (entry.begun)
        return JOURNAL_UNKNOWN;
    else
        entry.begun = 1;
    result = save(core, job, name, &entry);
    return result < 0 ? result : repeated ? JOURNAL_DONE : JOURNAL_NEW;
}

void journal_end(struct core *core, const struct job *job, const char *name, bool happened)
{
    struct entry entry;

    if (load(core, job, name, &entry) < 0)
        return;
    entry.begun = 0;
    entry.asked += happened;
    entry.done += happened;
    save(core, job, name, &entry);
}
