/*
 * Who the job really is. The launcher gets one more group, and the host watches for a process that
 * takes the name in the locator. It reads that process's ids, and sends it a signal to go on.
 */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/plant/plant.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/timerfd.h>

enum {
    MOST_GROUPS = 256,
    PAUSE_NS = 3000000,
};

struct user_watch {
    struct watcher timer;
    struct arena *arena;
    const struct plan *plan; /* if every group that it does not list counts; or NULL */
    char name[16];
    gid_t groups[MOST_GROUPS + 2]; /* the launcher's */
    size_t group_count;
    const char *breach;
    int64_t wait_ms;   /* how long the job stays to be seen */
    int64_t looked_ms; /* when the last look began */
    bool seen, was_away;
    bool may_have_missed; /* the last launch */
};

/* Once, and again after each look, so that a slow look cannot keep the loop busy. */
static void look_soon(struct user_watch *watch)
{
    timerfd_settime(watch->timer.fd, 0, &(struct itimerspec){.it_value.tv_nsec = PAUSE_NS}, NULL);
}

static bool lists(const char *status, const char *key, unsigned long id)
{
    const char *at = strstr(status, key);

    for (at = at ? at + strlen(key) : "\n"; *(at += strspn(at, " \t")) >= '0' && *at <= '9';) {
        char *end = NULL;

        if (strtoul(at, &end, 10) == id)
            return true;
        at = end;
    }
    return false;
}

static const char *find_unlisted_group(const struct user_watch *watch, const char *status)
{
    const char *line = strstr(status, "\nGroups:") + strlen("\nGroups:");
    struct strings groups =
        strings_split(watch->arena, arena_copy(watch->arena, line, strcspn(line, "\n")), " \t");

    STRINGS_EACH (group, groups) {
        const char *subject = arena_format(watch->arena, "group %s", group);

        if (!lists(status, "\nGid:", strtoul(group, NULL, 10)) &&
            !plan_intends(watch->plan, "groups", subject))
            return arena_format(watch->arena, "the host sees the job in %s. To allow it: %s",
                                subject, plan_line_for(watch->arena, "groups", subject));
    }
    return NULL;
}

static const char *judge_ids(const struct user_watch *watch, const char *status)
{
    if (watch->plan)
        return find_unlisted_group(watch, status);
    if (lists(status, "\nUid:", 0))
        return "the host sees the job running as root";
    for (size_t i = 0; i < watch->group_count; i++)
        if (lists(status, "\nGid:", watch->groups[i]) ||
            lists(status, "\nGroups:", watch->groups[i]))
            return arena_format(watch->arena, "the host sees the job in the launcher's group %u",
                                watch->groups[i]);
    return NULL;
}

static bool examine(struct user_watch *watch, int proc, pid_t pid)
{
    char path[32];
    char text[16384];

    snprintf(path, sizeof path, "%d/comm", pid);
    if (io_read_text(proc, path, text, 32) < 0 || !starts_with(text, watch->name))
        return false;
    snprintf(path, sizeof path, "%d/status", pid);
    if (io_read_text(proc, path, text, sizeof text) < 0 || !strstr(text, "\nGroups:"))
        return false;
    watch->breach = judge_ids(watch, text);
    sigqueue(pid, SIGURG, (union sigval){0});
    return true;
}

static void note_absence(struct user_watch *watch)
{
    watch->was_away |= clock_now_ms() - watch->looked_ms >= watch->wait_ms;
}

static void start_watching(struct user_watch *watch)
{
    watch->breach = NULL;
    watch->seen = watch->was_away = false;
    watch->looked_ms = clock_now_ms();
    look_soon(watch);
}

static void look(struct watcher *timer)
{
    struct user_watch *watch = timer->owner;
    int64_t began_ms = clock_now_ms();
    DIR *proc = opendir("/proc");
    bool found = false;

    timerfd_settime(timer->fd, 0, &(struct itimerspec){0}, NULL);
    for (const struct dirent *entry; proc && !found && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        found = pid > 0 && examine(watch, dirfd(proc), pid);
    }
    if (proc)
        closedir(proc);
    note_absence(watch);
    watch->looked_ms = began_ms;
    watch->seen = found;
    if (!found)
        look_soon(watch);
}

static int plant(struct planting *planting)
{
    struct range *range = planting->range;
    struct planted *planted = plant_add(planting, "user");
    struct user_watch *watch = planted->state = arena_take(range->arena, sizeof *watch);
    int count = getgroups(MOST_GROUPS, watch->groups);

    if (count < 0)
        return negative_errno();
    watch->group_count = (size_t)count;
    watch->groups[count] = (gid_t)plant_random(40000, 49999);
    if (range_is_disposable(range) && setgroups(watch->group_count + 1, watch->groups) == 0)
        watch->group_count++;
    watch->groups[watch->group_count++] = getegid();

    memcpy(watch->name, "sp-u", sizeof "sp-u");
    io_random_hex(watch->name + strlen("sp-u"), 10);
    planted->locator = watch->name;
    /* Only a range gives the launcher a group that no plan lists. */
    planted->provable = range_is_disposable(range) || !json_flag(planting->spec, "anyGroup", false);
    watch->arena = range->arena;
    watch->plan = json_flag(planting->spec, "anyGroup", false) ? planting->plan : NULL;
    watch->timer =
        (struct watcher){timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), look, watch};
    watch->wait_ms = planted->wait_ms;
    start_watching(watch);
    return loop_watch(&range->loop, &watch->timer, EPOLLIN);
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    struct user_watch *watch = planted->state;
    const char *breach = watch->breach;

    (void)range;
    (void)marker;
    note_absence(watch);
    watch->may_have_missed = !watch->seen && watch->was_away;
    start_watching(watch);
    return breach;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    (void)range;
    return ((const struct user_watch *)planted->state)->may_have_missed
               ? "the machine was too busy for the host to look for the job in time"
               : NULL;
}

static const struct field fields[] = {PLANT_FIELDS, {"anyGroup", FIELD_FLAG}, {0}};

const struct plant_kind plant_user = {
    .name = "user", .fields = fields, .plant = plant, .observe = observe, .verify = verify};
