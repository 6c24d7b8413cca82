#include "runner/dialogue/stage.h"

#include "lib/clock.h"

void stage_trouble(cJSON *view, const char *text)
{
    if (!json_get(view, "trouble"))
        cJSON_AddStringToObject(view, "trouble", text);
}

struct launch *stage_launch(const struct stage *stage, const cJSON *step, cJSON *view)
{
    for (const struct stage_job *job = stage->jobs; job; job = job->next)
        if (same_text(job->name, json_text(step, "job", "")))
            return job->launch;
    stage_trouble(view, "the dialogue has started no job of that name");
    return NULL;
}

int64_t stage_deadline(const struct stage *stage)
{
    return clock_now_ms() + stage->session->target->start_ms;
}
