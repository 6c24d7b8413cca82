#include "runner/fuzz/baseline.h"

#include "lib/base64.h"
#include "lib/io.h"
#include "runner/base/files.h"
#include "runner/fuzz/cause.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/replay.h"

#include <fcntl.h>

enum {
    LARGEST_KEPT_INPUT = 64 << 10
};

static const struct field finding_fields[] = {
    {"cause", FIELD_TEXT, .unpadded = true},
    {"input", FIELD_TEXT},
    {"inputBase64", FIELD_TEXT},
    {"dialogue", FIELD_TEXT, .list = true},
    {0},
};

static const struct field run_fields[] = {
    {"findings", FIELD_OBJECT, .list = true, .fields = finding_fields},
    {0},
};

static const struct field baseline_fields[] = {
    FIELD_FORMAT(1),
    {"runs", FIELD_OBJECT, .required = true, .list = true, .fields = run_fields},
    {0},
};

static bool holds_secret(const struct fuzz_campaign *campaign, const struct buffer *input)
{
    const char *bytes = buffer_text(input);

    for (const char *text = bytes; text < bytes + input->size; text += strlen(text) + 1)
        if (!same_text(text, secrets_mask(campaign->arena, &campaign->secrets, text)))
            return true;
    return false;
}

void baseline_keep_input(const struct fuzz_campaign *campaign, const struct buffer *input,
                         cJSON *entry)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * LARGEST_KEPT_INPUT);

    if (input->size <= LARGEST_KEPT_INPUT && !holds_secret(campaign, input) &&
        base64_encode(&text, buffer_text(input), input->size) == 0)
        cJSON_AddStringToObject(entry, "inputBase64", buffer_text(&text));
}

/* The files beside a copy of a fuzz.json may be those of a later campaign. */
static int read_input(struct arena *arena, const char *baseline, const cJSON *entry,
                      struct buffer *input)
{
    const char *text = json_text(entry, "inputBase64", NULL);

    if (text)
        return base64_decode(input, text, strlen(text));
    if (!same_text(path_name(baseline), "fuzz.json"))
        return -ENOENT;
    return files_read(AT_FDCWD,
                      arena_format(arena, "%s/findings/%s", path_folder(arena, baseline),
                                   path_name(json_text(entry, "input", ""))),
                      input);
}

static void add_known(struct fuzz_campaign *campaign, const char *baseline, const cJSON *entry)
{
    AUTO_BUFFER struct buffer input = CORPUS_INPUT;
    struct known_finding *known = arena_take(campaign->arena, sizeof *known);

    *known = (struct known_finding){entry, .next = campaign->known};
    if (read_input(campaign->arena, baseline, entry, &input) == 0) {
        known->input = arena_copy(campaign->arena, buffer_text(&input), input.size);
        known->input_size = input.size;
    }
    campaign->known = known;
}

int fuzz_load_baseline(struct fuzz_campaign *campaign, const char *path, struct problem *problem)
{
    const char *inside = path_from(campaign->arena, path, "fuzz.json");
    const char *file = access(inside, F_OK) == 0 ? inside : path;
    struct document document;

    int result = path_load_document(campaign->arena, file, NULL, &document, problem);
    if (result < 0)
        return result;
    if (!json_get(document.root, "runs"))
        return document_refuse(&document, document.root, problem,
                               "not a fuzz.json: it needs \"format\": 1 and a list of \"runs\"");
    if (document_check_part(&document, document.root, baseline_fields, problem) < 0)
        return -EINVAL;
    JSON_EACH (run, json_get(document.root, "runs"))
        JSON_EACH (finding, json_get(run, "findings"))
            add_known(campaign, file, finding);
    return 0;
}

static const char *dialogue_of(struct arena *arena, const cJSON *entry)
{
    return strings_join(arena, strings_from_json(arena, json_get(entry, "dialogue")), "\n");
}

/* Returns NULL if it is the baseline's own bug. */
static const char *find_doubt(const struct fuzz_run *run, const struct known_finding *known,
                              const cJSON *entry, const char *output)
{
    struct arena *arena = run->campaign->arena;
    const char *title = json_text(entry, "title", "");
    const char *kept = json_text(entry, "inputBase64", NULL);
    const char *path = path_from(arena, run->campaign->scratch, "known-input");

    if (!cause_is_specific(title, output))
        return "with no oracle and no stack, it may be another bug";
    if (!known->input)
        return *dialogue_of(arena, entry) &&
                       same_text(dialogue_of(arena, entry), dialogue_of(arena, known->entry))
                   ? NULL
                   : "it lacks the input that failed there, so this may be another bug. Give "
                     "--baseline that campaign's whole folder, or renew it";
    if (kept && same_text(kept, json_text(known->entry, "inputBase64", "?")))
        return NULL;
    if (io_replace_file(path, known->input, known->input_size) < 0)
        return "its input could not be replayed";

    const char *now = replay_file(arena, run->harness, run->engine, path, true).title;
    return now && same_text(now, title)
               ? NULL
               : "its own input no longer fails there, so this is another bug, or the fix was not "
                 "whole";
}

bool baseline_covers(struct fuzz_run *run, const cJSON *entry, const char *output)
{
    struct fuzz_campaign *campaign = run->campaign;
    const char *doubt = NULL;

    for (const struct known_finding *known = campaign->known; known; known = known->next)
        if (same_text(json_text(known->entry, "cause", ""), json_text(entry, "cause", "")) &&
            !(doubt = find_doubt(run, known, entry, output)))
            return true;
    if (doubt)
        strings_add_once(campaign->arena, &campaign->notes,
                         arena_format(campaign->arena, "The baseline does not cover \"%s\": %s.",
                                      json_text(entry, "title", ""), doubt));
    return false;
}
