/* What a job writes, and what of that its tenant must get back. */
#include "fuzz/model/spelling.h"
#include "fuzz/world/world.h"

enum {
    MOST_PRINTED = 300 << 10,
    STREAM_MOST = 256 << 10,
    ROOM = 764 << 10, /* for streams and files: what a frame holds for certain */
    FILE_LETTERS = STREAM_COUNT,
};

struct written_file {
    const char *name;
    size_t size;
    struct written_file *next;
};

/* Each tenant has a letter for each stream, and one for its files. */
static const char *bytes_of(struct world *world, const struct entry *entry, size_t stream,
                            size_t size)
{
    size_t tenant = strlen(entry->record.tenant) + (entry->record.tenant[0] == 'a');

    return memset(pool_take(world->scratch, size), (int)(4 * tenant + stream), size);
}

void outputs_take_step(struct world *world, const struct slot *slot, const struct step *step)
{
    struct attempt *attempt = &slot->entry->attempt;
    size_t stream = step->verb == VERB_FILE ? FILE_LETTERS : step->numbers[1] % STREAM_COUNT;
    size_t size = step->numbers[step->verb == VERB_PRINT ? 2 : 1] % MOST_PRINTED;
    const char *bytes = bytes_of(world, slot->entry, stream, size);

    world->secret_is_public |= answer_has_secret(step->text, step->size);
    world->work += size / 4;
    if (step->verb == VERB_FILE) {
        struct written_file *file = pool_take(world->lasting, sizeof *file);

        *file = (struct written_file){pool_copy(world->lasting, step->text, step->size), size};
        *(attempt->files ? &attempt->last_file->next : &attempt->files) = file;
        attempt->last_file = file;
        output_add_file(&slot->job->output, file->name, bytes, size);
    } else if (!attempt->files) { /* files come after the streams */
        attempt->printed[stream] += size;
        output_add_stream(&slot->job->output, (enum stream)stream, bytes, size);
    }
    attempt->output_unsure |= world_is_faulty(world);
}

static size_t decoded_size(const struct node *data)
{
    ORACLE_REQUIRE(node_is(data, NODE_TEXT) && data->size % 4 == 0, ORACLE_REPLY_FORM,
                   "output is missing, or not base64");
    return data->size ? data->size / 4 * 3 - (data->text[data->size - 1] == '=') -
                            (data->text[data->size - 2] == '=')
                      : 0;
}

static size_t judge_data(struct world *world, const struct entry *entry, size_t stream,
                         const struct node *data)
{
    size_t size = decoded_size(data);

    ORACLE_REQUIRE(spelling_is_base64_of(data->text, bytes_of(world, entry, stream, size), size),
                   ORACLE_TENANT_LEAK, "a tenant got output that its job did not write");
    return size;
}

static void judge_mark(const struct attempt *attempt, const struct node *mark, bool cut)
{
    cut = cut || attempt->expired || attempt->outcome.stopped == REASON_LOST;
    ORACLE_REQUIRE(node_is(mark, cut ? NODE_TRUE : NODE_FALSE) ||
                       (attempt->output_unsure && node_is(mark, NODE_TRUE)),
                   ORACLE_MODEL, "output is marked as cut and is whole, or the other way round");
}

static bool is_file(const struct node *kept, const struct written_file *file)
{
    const char *rest = spelling_skip_repaired(node_text(kept, "name"), file->name);

    return kept && rest && !*rest && decoded_size(node_get(kept, "data")) == file->size;
}

static void judge_files(struct world *world, const struct entry *entry, const struct node *output,
                        size_t used)
{
    const struct attempt *attempt = &entry->attempt;
    const struct node *kept = node_first(node_get(output, "files"));
    bool gone = attempt->output_dropped || attempt->expired;
    bool cut = false;

    ORACLE_REQUIRE(node_is(node_get(output, "files"), NODE_LIST), ORACLE_REPLY_FORM,
                   "output has no list of files");
    for (const struct written_file *file = attempt->files; file; file = file->next) {
        size_t most = file->size + 6 * strlen(file->name) + 32;

        if (!gone && is_file(kept, file)) {
            judge_data(world, entry, FILE_LETTERS, node_get(kept, "data"));
            kept = kept->next;
            used += most;
            continue;
        }
        ORACLE_REQUIRE(used + most > ROOM || gone || attempt->output_unsure, ORACLE_MODEL,
                       "a file that fits was left out");
        cut = true;
    }
    ORACLE_REQUIRE(!kept, ORACLE_MODEL, "output holds a file that it should not");
    judge_mark(attempt, node_get(output, "filesCut"), cut);
}

void outputs_judge(struct world *world, const struct entry *entry, const struct node *output)
{
    static const char *const keys[STREAM_COUNT][2] = {{"stdout", "stdoutCut"},
                                                      {"stderr", "stderrCut"}};
    const struct attempt *attempt = &entry->attempt;
    size_t cap = entry->output_kb < 0 ? STREAM_MOST : (size_t)(entry->output_kb * KIB);
    size_t used = 0;

    for (size_t i = 0; i < STREAM_COUNT; i++) {
        size_t size = judge_data(world, entry, i, node_get(output, keys[i][0]));
        size_t printed = attempt->printed[i];
        size_t due = attempt->output_dropped || attempt->expired ? 0
                     : printed < cap                             ? printed
                                                                 : cap;

        ORACLE_REQUIRE(size <= cap, ORACLE_LIMIT, "more output was kept than outputKb");
        ORACLE_REQUIRE(size == due || (size < due && attempt->output_unsure), ORACLE_MODEL,
                       "a stream is not as long as it should be");
        judge_mark(attempt, node_get(output, keys[i][1]), size < printed);
        used += size;
    }
    judge_files(world, entry, output, used);
}
