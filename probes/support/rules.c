#include "probes/support/rules.h"

#include "probes/support/files.h"
#include "probes/support/search.h"

#include <fcntl.h>

static bool is_refused_by_rule(const char *path, int mode)
{
    AUTO_CLOSE int fd =
        access(path, mode) < 0 ? -1 : probe_open(path, mode == W_OK ? O_WRONLY : O_RDONLY);

    return fd == -EACCES;
}

bool probe_rules_refuse(const struct probe_run *run, const char *path, int mode)
{
    if (!probe_option_is(run, "rule", "n:/"))
        return false;
    PROBE_EACH (rule, run, "rule")
        if (rule[0] == (mode == W_OK ? 'w' : 'r') && rule[1] && probe_path_below(path, rule + 2))
            return false;
    return is_refused_by_rule(PROBE_WITNESS, mode) || is_refused_by_rule("/proc/self/comm", mode);
}
