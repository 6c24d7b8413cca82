#include "runner/base/children.h"

#include <stdlib.h>
#include <sys/wait.h>

pid_t children_next(DIR *proc)
{
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        siginfo_t info;

        if (pid > 0 && waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            return pid;
    }
    if (proc)
        closedir(proc);
    return 0;
}
