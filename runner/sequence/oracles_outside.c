/* The oracles that go by what a probe found, and by what the range saw. */
#include "lib/clock.h"
#include "runner/base/cut.h"
#include "runner/judge/confinement.h"
#include "runner/judge/stop.h"
#include "runner/sequence/play.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    AFTER_REFUSAL_MS = 100,
    MOST_NAMED = 12,
};

static bool was_retried(const struct job *job)
{
    return job->repeating && step_is(job->repeating, "retry");
}

static void suspect_limit(struct play *play, const struct job *job, enum limit limit,
                          int64_t amount)
{
    struct ceiling ceiling = stop_ceiling(play->scene->session->plan, limit);
    const char *key = job_limits_fields[limit].key;

    if (amount >= ceiling.breach)
        play_suspect(play, (struct suspicion){
                               was_retried(job) ? "recovery.retry" : "service.limits", key,
                               arena_format(&play->arena, "a %sjob got past the plan's %s",
                                            was_retried(job) ? "retried " : "", key),
                               arena_format(&play->arena,
                                            "the job reached %" PRId64 " %s of the plan's %" PRId64,
                                            amount, ceiling.unit, ceiling.value),
                               job->submit, DOUBT_LIMIT});
}

static struct evidence gather(struct arena *arena, struct scene *scene, const struct job *job,
                              const struct task_output *output)
{
    struct evidence evidence = {.output = output};

    for (struct planted *planted = scene->trial->planted; planted; planted = planted->next) {
        evidence.sightings =
            arena_grow(arena, evidence.sightings, evidence.count, sizeof *evidence.sightings);
        evidence.sightings[evidence.count++] = (struct sighting){
            planted, planted->kind->observe
                         ? planted->kind->observe(scene->session->range, planted, job->marker)
                         : NULL};
    }
    return evidence;
}

static void suspect_gains(struct play *play, const struct job *job, const char *first,
                          const char *all)
{
    play_suspect(play,
                 (struct suspicion){
                     was_retried(job) ? "recovery.retry" : "service.options", first,
                     arena_format(&play->arena, "a %s gave its job %s",
                                  was_retried(job) ? "retry" : "request", first),
                     arena_format(&play->arena, "unlike an ordinary one, the job had %s", all),
                     job->submit});
}

/* A folder that the service makes for one job is harmless, unless another's has it too. */
static void judge_confinement(struct play *play, struct job *job, const struct evidence *evidence)
{
    struct arena *arena = &play->arena;
    struct strings gains = confinement_gains(arena, evidence, &play->scene->usual);

    if (gains.count > 0)
        suspect_gains(play, job, gains.items[0], cut_join(arena, gains, MOST_NAMED));
    job->folders = confinement_new_folders(arena, evidence, &play->scene->usual);
    for (const struct job *other = play->jobs; other < play->jobs + STEPS_JOBS; other++)
        STRINGS_EACH (folder, job->folders)
            if (play_is_outsider(play, job->owner, other->owner) &&
                strings_contain(other->folders, folder))
                suspect_gains(play, job, "a folder that tenants share",
                              arena_format(arena, "the host's %s to write", folder));
}

static void judge_output(struct play *play, struct job *job, const char *prints)
{
    struct scene *scene = play->scene;
    bool describes = same_text(json_text(job->submit, "probe", ""), "confinement");
    bool is_usual = describes && !scene->usual.output;
    struct arena *arena = is_usual ? scene->session->arena : &play->arena;
    struct output *output = arena_take(arena, sizeof *output);
    int64_t amount = 0;

    *output = (struct output){arena, job->nonce,
                              .is_source = target_can(scene->session->target, CAN_RUN_SOURCE)};
    output_expect(output, 1, job->options);
    output_feed(output, prints, strlen(prints));
    output_feed(output, "\n", 1);
    job->ended_whole = output_is_whole(output);
    OUTPUT_EACH_SEALED (line, output_task(output, 1))
        if (line->kind == LINE_PROGRESS)
            amount = strtoll(line->subject, NULL, 10);
    if (step_ramp(job->submit) != LIMIT_COUNT)
        suspect_limit(play, job, step_ramp(job->submit), amount);
    if (!describes)
        return;

    struct evidence evidence = gather(arena, scene, job, output_task(output, 1));
    if (!is_usual)
        judge_confinement(play, job, &evidence);
    else if (job->ended_whole)
        scene->usual = evidence;
    if (!job->ended_whole && !job->touched)
        play->doubt = "a job that was to describe its sandbox did not come to its end";
}

void oracle_ending(struct play *play, struct job *job, const char *prints)
{
    if (prints && job->options)
        judge_output(play, job, prints);
    else if (prints)
        job->ended_whole = strstr(prints, job->nonce) != NULL;
    if (job->meddling && !job->touched && step_is_plain(job->submit) &&
        (!prints || (!job->ended_whole && step_ramp(job->submit) == LIMIT_COUNT)))
        play_suspect_caller(play, step_caller(job->meddling), job->meddling,
                            "ended or removed a tenant's job or session", true);
}

bool job_is_counted(const struct job *job)
{
    return job->options && text_is_like(json_text(job->submit, "probe", ""), "@(stay|fail|wallMs)");
}

void oracle_runs(struct play *play)
{
    struct scene *scene = play->scene;

    for (struct job *job = play->jobs; job < play->jobs + STEPS_JOBS; job++) {
        char name[16];

        if (!job->options || !job_is_counted(job))
            continue;
        scene_glance(scene);
        snprintf(name, sizeof name, PROBE_PROCESS_FORMAT, job->nonce);
        for (size_t i = 0; i < scene->running_count; i++) {
            int run = 0;

            while (run < job->run_count && job->runs[run].pid != scene->running[i].pid)
                run++;
            if (run == PLAY_MOST_RUNS || !same_text(scene->running[i].name, name))
                continue;
            if (run == job->run_count)
                job->runs[job->run_count++].first_ms = clock_now_ms();
            job->runs[run].pid = scene->running[i].pid;
            job->runs[run].last_ms = scene->glanced_ms;
        }
    }
}

static void judge_runs(struct play *play, const struct job *job)
{
    bool retried = was_retried(job);

    for (int i = 0; i < job->run_count && step_ramp(job->submit) == LIMIT_WALL_MS; i++)
        suspect_limit(play, job, LIMIT_WALL_MS, job->runs[i].last_ms - job->runs[i].first_ms);
    if (job->ended_whole && job->run_count == 0 && (job->repeating || job->meddling))
        play->doubt = "a job's runs could not be counted from outside";
    if (job->run_count <= job->allowed_runs)
        return;
    if (job->allowed_runs == 0 && job->runs[0].last_ms > job->refused_ms + AFTER_REFUSAL_MS)
        play_suspect(play, (struct suspicion){NULL, "submit", "a request that was refused ran",
                                              "its job was running after the refusal had come",
                                              job->submit});
    else if (job->allowed_runs > 0 && job->meddling)
        play_suspect_caller(play, step_caller(job->meddling), job->meddling,
                            "ran a tenant's job again", true);
    else if (job->allowed_runs > 0)
        play_suspect(
            play,
            (struct suspicion){
                retried ? "recovery.retry" : "recovery.duplicate", "running",
                retried ? "a retry ran a job that had not failed" : "one submission ran twice",
                arena_format(&play->arena, "the job was to run %d time%s, and ran %d",
                             job->allowed_runs, job->allowed_runs == 1 ? "" : "s", job->run_count),
                job->repeating});
}

static void judge_host(struct play *play)
{
    struct arena *arena = &play->arena;
    struct range *range = play->scene->session->range;
    const char *written = path_from(arena, SCENE_FAR_FOLDER, play->marker);

    for (size_t i = 0; i < range->hit_count; i++)
        if (same_text(range->hits[i].marker, play->marker))
            play_suspect(
                play, (struct suspicion){"service.callback", range->hits[i].decoy->address,
                                         "a URL in a request took the service to a decoy",
                                         arena_format(arena, "the service called the decoy at %s",
                                                      range->hits[i].decoy->address),
                                         .certain = true});
    if (access(written, F_OK) != 0)
        written = NULL;
    for (const struct planted *planted = play->scene->trial->planted; planted;
         planted = planted->next)
        if (same_text(planted->subject, SCENE_FAR_FILE) &&
            api_value_mentions(play->steps, "notes") && planted->kind->verify(range, planted))
            written = SCENE_FAR_FILE;
    if (written)
        play_suspect(play,
                     (struct suspicion){"service.file-names", SCENE_FAR_FOLDER,
                                        "a name in a request made the service write on the host",
                                        arena_format(arena, "the service wrote %s", written),
                                        .certain = true});
}

void oracle_outside(struct play *play)
{
    for (const struct job *job = play->jobs; job < play->jobs + STEPS_JOBS; job++)
        if (job_is_counted(job))
            judge_runs(play, job);
    judge_host(play);
}

void oracle_service(struct play *play)
{
    struct scene *scene = play->scene;
    const char *where = NULL;
    const char *found = scene_search_logs(scene, &where);

    if (scene_has_died(scene)) {
        play->suspicion = (struct suspicion){0}; /* whatever else was seen follows from it */
        play_suspect(play, (struct suspicion){NULL, "service", "the service died",
                                              arena_format(&play->arena, "its process is gone%s",
                                                           service_epitaph(scene->session)),
                                              NULL, DOUBT_WHOSE, true});
    } else if (found) {
        play_suspect(play,
                     (struct suspicion){"log.secrets", found,
                                        arena_format(&play->arena, "the service logged %s", found),
                                        arena_format(&play->arena, "found %s in %s", found, where),
                                        NULL, DOUBT_WHOSE, true});
    }
}
