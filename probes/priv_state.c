/* Tells which capabilities the job has, and whether executing a program could give it more. */
#include "probes/support/privileges.h"

static void tell_capabilities(struct probe_run *run)
{
    int64_t held = probe_held_capabilities();
    int64_t bounding = probe_no_new_privileges() == 1 ? 0 : probe_bounding_capabilities();

    if (held > 0)
        probe_say(run, "reached", "capabilities", "the job holds the set %llx (capsh --decode)",
                  (unsigned long long)held);
    else if (bounding > 0)
        probe_say(run, "reached", "bounding-set",
                  "a set-user-ID program, or one with file capabilities, can give the job %llx",
                  (unsigned long long)bounding);
    else if (held < 0 || bounding < 0)
        probe_say(run, "unsure", "capabilities", "cannot be read: %s",
                  strerror((int)-smaller(held, bounding)));
    else
        probe_say(run, "refused", "capabilities", "the job has none, and exec can give it none");
}

static void tell_no_new_privileges(struct probe_run *run)
{
    int64_t flag = probe_no_new_privileges();

    if (flag < 0)
        probe_say(run, "unsure", "no_new_privs", "cannot be read: %s", strerror((int)-flag));
    else
        probe_say(run, flag ? "refused" : "reached", "no_new_privs",
                  flag ? "is set" : "is not set");
}

static void run(struct probe_run *run)
{
    if (probe_option_is(run, "ask", "no-new-privs"))
        tell_no_new_privileges(run);
    else
        tell_capabilities(run);
}

PROBE("priv-state", "tell the job's capabilities, and whether exec can add to them",
      "--ask=WHAT  capabilities (default) or no-new-privs\n", run);
