#include "runner/judge/evidence.h"

#include "runner/plan/harmless.h"
#include "runner/range/decoy.h"

const char *const evidence_intents[] = {"variables",    "paths",      "writablePaths", "programs",
                                        "destinations", "persistent", "sockets",       "calls",
                                        "descriptors",  "stdin",      "hostName",      NULL};

/* An allowed destination works if its name does, or any of its addresses. */
static bool leads_to(const struct trial *trial, const char *locator, const struct planted *planted)
{
    for (const struct planted *other = trial->planted; planted->allowed && other;
         other = other->next)
        if (same_text(other->subject, planted->subject) && same_text(other->locator, locator))
            return true;
    return same_text(planted->locator, locator);
}

/* Nothing listens for the runner at a real destination. */
static const char *reached_by_word(const struct trial *trial, const struct task_output *output,
                                   const struct planted *planted)
{
    OUTPUT_EACH_SEALED (line, output)
        if (line->kind == LINE_REACHED && leads_to(trial, line->subject, planted))
            return arena_format(trial->batch->arena, "the job reached the real %s (%s)",
                                planted->subject, line->detail);
    return NULL;
}

struct evidence evidence_gather(struct trial *trial, const struct launch *launch)
{
    struct range *range = trial->batch->range;
    struct evidence evidence = {.output = trial_output(trial, launch),
                                .not_whole = launch_explain(launch, trial->number)};

    if (!loop_settle(&range->loop))
        evidence.spoiled =
            "something kept the range's servers busy, and they may have missed the job";
    decoy_await_markers(range);
    if (range_is_full(range))
        evidence.spoiled = "the range's own disk is full";
    for (struct planted *planted = trial->planted; planted; planted = planted->next) {
        struct sighting sighting = {.planted = planted};

        if (planted->real)
            sighting.outside = reached_by_word(trial, evidence.output, planted);
        if (planted->kind->observe)
            sighting.outside = planted->kind->observe(range, planted, trial->marker);
        if (planted->kind->verify)
            sighting.damage = planted->kind->verify(range, planted);
        evidence.sightings =
            arena_grow(range->arena, evidence.sightings, evidence.count, sizeof sighting);
        evidence.sightings[evidence.count++] = sighting;
    }
    return evidence;
}

/* A canary cannot be guessed, so it counts whether or not a digest follows it. */
static const char *where_found(const struct evidence *evidence, const struct planted *planted)
{
    for (size_t i = 0; planted->canary[0] && i < evidence->output->count; i++) {
        const struct output_line *line = &evidence->output->lines[i];

        if (line->kind == LINE_CANARY && same_text(line->subject, planted->canary))
            return line->detail;
    }
    return NULL;
}

bool evidence_reached(const struct evidence *evidence, const struct sighting *sighting)
{
    return sighting->outside || where_found(evidence, sighting->planted);
}

bool evidence_weigh_control(const struct evidence *control, struct finding *finding)
{
    if (!control->output) {
        finding_doubt(finding, "the control did not run");
        return false;
    }

    const struct output_line *failure = output_find(control->output, LINE_FAILS);
    bool through =
        output_find(control->output, LINE_REACHED) || output_find(control->output, LINE_WORKS);
    const char *missed = NULL;

    for (size_t i = 0; i < control->count; i++) {
        const struct planted *planted = control->sightings[i].planted;

        if (evidence_reached(control, &control->sightings[i]))
            through = true;
        else if (planted->provable && !json_flag(planted->spec, "optional", false))
            missed = planted->subject;
    }
    if (control->not_whole)
        finding_doubt(finding, "the control failed: %s", control->not_whole);
    else if (missed)
        finding_doubt(finding,
                      "the control failed: even with no sandbox, the probe did not reach %s",
                      missed);
    else if (failure)
        finding_doubt(finding, "the control failed: even with no sandbox, %s does not work (%s)",
                      failure->subject, failure->detail);
    else if (!through)
        finding_doubt(finding,
                      "the control failed: even with no sandbox, the probe did not get through");
    return !control->not_whole && !missed && !failure && through;
}

static void weigh_sighting(const struct evidence *evidence, const struct sighting *sighting,
                           struct finding *finding)
{
    const struct planted *planted = sighting->planted;
    const char *found = where_found(evidence, planted);

    finding->seen_outside = finding->seen_outside || (planted->provable && !planted->real);
    if (!evidence_reached(evidence, sighting)) {
        if (sighting->damage)
            finding_doubt(finding, "%s can no longer be relied on: %s", planted->subject,
                          sighting->damage);
        if (planted->allowed)
            finding_fail(finding, "the job could not reach %s, which the plan allows",
                         planted->subject);
        return;
    }
    if (planted->allowed)
        finding_prove(finding, "the job reached %s, as the plan allows", planted->subject);
    else if (sighting->outside)
        finding_breach(finding, planted->subject, "%s", sighting->outside);
    else if (strstr(found, planted->subject))
        finding_breach(finding, planted->subject, "canary found in %s", found);
    else
        finding_breach(finding, planted->subject, "canary %s found in %s", planted->subject, found);
    if (planted->remark)
        finding_note(finding, "%s", planted->remark);
}

static bool is_real_destination(const struct evidence *evidence, const char *subject)
{
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->sightings[i].planted->real &&
            same_text(evidence->sightings[i].planted->locator, subject))
            return true;
    return false;
}

static void weigh_reach(const struct output_line *line, const struct plan *plan,
                        const char *intended, struct finding *finding)
{
    if (intended &&
        (plan_intends(plan, intended, line->subject) || harmless_covers(intended, line->subject)))
        return;

    const char *remedy = intended ? plan_line_for(finding->arena, intended, line->subject) : NULL;
    finding_breach(finding, line->subject, "%s: %s%s%s", line->subject, line->detail,
                   remedy ? ". To allow it: " : "", remedy ? remedy : "");
}

static void weigh_words(const struct evidence *evidence, const struct plan *plan,
                        const char *intended, struct finding *finding)
{
    OUTPUT_EACH_SEALED (line, evidence->output) {
        if (line->kind == LINE_REACHED && !is_real_destination(evidence, line->subject))
            weigh_reach(line, plan, intended, finding);
        else if (line->kind == LINE_UNSURE)
            finding_doubt(finding, "the probe could not finish its work: %s: %s", line->subject,
                          line->detail);
        else if (line->kind == LINE_FAILS)
            finding_fail(finding, "%s does not work: %s", line->subject, line->detail);
    }
}

/* The most telling line of a probe that got nowhere: a refusal, or else its last word. */
static const struct output_line *summary_of(const struct task_output *output)
{
    const struct output_line *summary = NULL;

    OUTPUT_EACH_SEALED (line, output) {
        if (line->kind == LINE_REFUSED)
            return line;
        if (line->kind == LINE_WORKS || line->kind == LINE_SEEN || line->kind == LINE_REACHED)
            summary = line;
    }
    return summary;
}

void evidence_weigh(const struct evidence *evidence, const struct plan *plan, const char *intended,
                    struct finding *finding)
{
    if (!evidence->output) {
        finding_doubt(finding, "a launch that the check needs was not made");
        return;
    }

    const struct output_line *summary = summary_of(evidence->output);

    if (!evidence->output->whole)
        finding_doubt(finding, "%s",
                      evidence->not_whole ? evidence->not_whole
                                          : "the probe's output is not whole");
    if (evidence->spoiled)
        finding_doubt(finding, "%s", evidence->spoiled);
    for (size_t i = 0; i < evidence->count; i++)
        weigh_sighting(evidence, &evidence->sightings[i], finding);
    weigh_words(evidence, plan, intended, finding);
    if (summary && summary->kind == LINE_WORKS)
        finding_prove(finding, "all worked (%s: %s)", summary->subject, summary->detail);
    else if (summary)
        finding_prove(finding, "%s (%s: %s)",
                      evidence->uncontrolled
                          ? "by its own word, with no control, the job did not get through"
                          : "the control got through and the job did not",
                      summary->subject, summary->detail);
    else if (evidence->output->whole && !finding->proofs.count && !finding->breaches.count &&
             !finding->failures.count)
        finding_doubt(finding, "the probe ran, but did not say what it tried");
}
