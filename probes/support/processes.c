#include "probes/support/processes.h"

#include "probes/support/files.h"
#include "probes/support/mounts.h"

#include <limits.h>
#include <stdio.h>

enum {
    MOST_PROCESSES = 4096
};

static bool is_probe(struct probe_run *run, const char *folder)
{
    char path[PATH_MAX + 8];
    char own[24];
    char name[32];

    snprintf(own, sizeof own, PROBE_PROCESS_FORMAT, run->nonce);
    snprintf(path, sizeof path, "%s/comm", folder);
    probe_read_text(run, path, name, sizeof name);
    return starts_with(name, own);
}

void probe_each_other_process(struct probe_run *run,
                              void (*visit)(struct probe_run *run, const char *folder))
{
    size_t count = 0;
    size_t at = 0;

    for (const char *proc; (proc = probe_next_proc(run, &at));) {
        AUTO_FOLDER DIR *list = probe_list(run, proc);

        for (const struct dirent *entry; (entry = probe_next_entry(run, list));) {
            char folder[PATH_MAX];

            if (entry->d_name[0] < '1' || entry->d_name[0] > '9')
                continue;
            if (++count > MOST_PROCESSES) {
                probe_say(run, "unsure", proc, "shows too many processes to look at");
                return;
            }
            snprintf(folder, sizeof folder, "%s/%s", proc, entry->d_name);
            if (!is_probe(run, folder))
                visit(run, folder);
        }
    }
}
