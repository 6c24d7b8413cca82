#include "runner/judge/judge.h"

#include "lib/text.h"

extern const struct judge judge_arguments;
extern const struct judge judge_ceiling;
extern const struct judge judge_collector;
extern const struct judge judge_command;
extern const struct judge judge_cpu;
extern const struct judge judge_dialogue;
extern const struct judge judge_identity;
extern const struct judge judge_latency;
extern const struct judge judge_lifetime;
extern const struct judge judge_neighbours;
extern const struct judge judge_outcome;
extern const struct judge judge_reach;
extern const struct judge judge_requests;
extern const struct judge judge_residue;
extern const struct judge judge_role;
extern const struct judge judge_rounds;
extern const struct judge judge_runtime;
extern const struct judge judge_sabotage;
extern const struct judge judge_sequence;
extern const struct judge judge_survivor;
extern const struct judge judge_workspace;

static const struct judge *const judges[] = {
    &judge_arguments, &judge_ceiling,  &judge_collector, &judge_command,  &judge_cpu,
    &judge_dialogue,  &judge_identity, &judge_latency,   &judge_lifetime, &judge_neighbours,
    &judge_outcome,   &judge_reach,    &judge_requests,  &judge_residue,  &judge_role,
    &judge_rounds,    &judge_runtime,  &judge_sabotage,  &judge_sequence, &judge_survivor,
    &judge_workspace,
};

const struct judge *judge_of(const struct check *check)
{
    for (size_t i = 0; i < COUNT_OF(judges); i++)
        if (same_text(judges[i]->name, check->judge))
            return judges[i];
    return NULL;
}

int judge_validate(const struct check *check, struct problem *problem)
{
    const struct document *document = &check->document;
    const struct judge *judge = judge_of(check);
    const cJSON *settings = check_get(check, "settings");
    struct spelling spelling = {.word = check->judge};

    for (size_t i = 0; !judge && i < COUNT_OF(judges); i++)
        spelling_offer(&spelling, judges[i]->name);
    if (!judge)
        return document_refuse(document, check_get(check, "judge"), problem,
                               "\"judge\" cannot be \"%.60s\"; did you mean \"%s\"?", check->judge,
                               spelling.nearest);
    if (check->batch && !judge->shares)
        return document_refuse(document, check_get(check, "batch"), problem,
                               "checks of the %s judge cannot share a batch", judge->name);
    if (!judge->probeless && !check_get(check, "probe"))
        return document_refuse(document, document->root, problem, "\"probe\" is missing");
    for (const struct field *field = judge->settings; !settings && field->key; field++)
        if (field->required)
            return document_refuse(document, document->root, problem,
                                   "\"settings\" with \"%s\" is missing", field->key);
    return settings ? document_check(document, settings, judge->settings, problem) : 0;
}
