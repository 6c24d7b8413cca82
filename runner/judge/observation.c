#include "runner/judge/observation.h"

bool observation_is_whole(const struct observation *seen, const char *role, struct finding *finding)
{
    const struct output_line *unsure = seen->output ? output_find(seen->output, LINE_UNSURE) : NULL;
    const char *why = seen->output ? seen->not_whole : "a launch that the check needs was not made";

    if (!why && unsure)
        why = arena_format(finding->arena, "the probe could not finish its work: %s: %s",
                           unsure->subject, unsure->detail);
    if (why && role && seen->started)
        finding_doubt(finding, "%s: %s", role, why);
    else if (why)
        finding_doubt(finding, "%s%s", seen->control ? "the control: " : "", why);
    return !why;
}
