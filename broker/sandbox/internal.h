/* What the files of the sandbox share: the steps themselves, and the watchdog's parts. */
#pragma once

#include "broker/sandbox/sandbox.h"

/* 0 or a negative errno, from a call that returns -1 on failure. */
static inline int checked(long result)
{
    return result < 0 ? negative_errno() : 0;
}

/* Keeps a new descriptor in *fd. */
static inline int keep_fd(int *fd, long result)
{
    *fd = (int)result;
    return checked(result);
}

/* steps.c: stops at the first step that fails, and describes it. */
int sandbox_run_stage(struct sandbox *sandbox, const struct sandbox_step *steps, enum stage stage,
                      char detail[DETAIL_SIZE]);

/* init.c: runs the order in sandbox->fds and reports on it. */
_Noreturn void init_run(struct sandbox *sandbox, const struct sandbox_step *steps);
void init_report(const struct sandbox *sandbox, const struct report *report);

/* namespaces.c */
int step_choose_users(struct sandbox *sandbox);
int step_hide_processes(struct sandbox *sandbox);
int step_map_user(struct sandbox *sandbox);
int step_leave_network(struct sandbox *sandbox);
int step_prepare_network(struct sandbox *sandbox);
int step_leave_ipc(struct sandbox *sandbox);
int step_rename_host(struct sandbox *sandbox);
int step_leave_cgroups(struct sandbox *sandbox);

/* inheritance.c */
int step_empty_environment(struct sandbox *sandbox);
int step_wipe_environment(struct sandbox *sandbox);
int step_wipe_arguments(struct sandbox *sandbox);
int step_leave_keyring(struct sandbox *sandbox);
int step_protect_init(struct sandbox *sandbox);
int step_prepare_streams(struct sandbox *sandbox);
int step_attach_streams(struct sandbox *sandbox);
int step_leave_session(struct sandbox *sandbox);
int step_reset_signals(struct sandbox *sandbox);
int step_close_descriptors(struct sandbox *sandbox);

/* root.c. From mount-root until enter-root, the working directory is the job's root, so relative
 * paths are the job's and absolute ones the host's. */
int step_mount_root(struct sandbox *sandbox);
int step_mount_scratch(struct sandbox *sandbox);
int step_mount_devices(struct sandbox *sandbox);
int step_mount_proc(struct sandbox *sandbox);
int step_mount_folders(struct sandbox *sandbox);
int step_open_channel(struct sandbox *sandbox);
int step_seal_root(struct sandbox *sandbox);
int step_enter_root(struct sandbox *sandbox);

/* A new file system that is mounted nowhere. `options` are keys and values in turn, then NULL.
 * Returns a descriptor or a negative errno. */
int root_new_mount(const char *type, const char *const *options, unsigned attributes);

/* Mounts the file or folder `source` at `target`, which it makes, with MOUNT_ATTR_ flags. */
int root_bind(const char *source, const char *target, uint64_t attributes);

/* files.c */
int step_write_input(struct sandbox *sandbox);
int step_collect_output(struct sandbox *sandbox);

/* privileges.c */
int step_check_powers(struct sandbox *sandbox);
int step_limit_processes(struct sandbox *sandbox);
int step_limit_descriptors(struct sandbox *sandbox);
int step_limit_rest(struct sandbox *sandbox);
int step_drop_groups(struct sandbox *sandbox);
int step_drop_bounding_set(struct sandbox *sandbox);
int step_switch_user(struct sandbox *sandbox);
int step_drop_capabilities(struct sandbox *sandbox);
int step_no_new_privileges(struct sandbox *sandbox);

/* landlock.c */
int step_landlock(struct sandbox *sandbox);

/* filter.c */
int step_list_calls(struct sandbox *sandbox);
int step_compile_filter(struct sandbox *sandbox);
int step_filter_calls(struct sandbox *sandbox);

/* memory_files.c */
int step_own_memory_files(struct sandbox *sandbox);
void memory_files_serve(const struct sandbox *sandbox);

/* What the whole job uses at one moment. */
struct usage {
    int64_t memory_kb;
    bool memory_is_exact; /* or else it is a bound from above, and within the limit */
    int64_t cpu_ms;
    int64_t tasks;
    bool out_of_memory, out_of_tasks; /* whatever the figures say */
};

/* cgroup.c: each step does nothing unless the broker was given a cgroup. */
int step_open_cgroup(struct sandbox *sandbox);
int step_make_cgroup(struct sandbox *sandbox);
int step_join_cgroup(struct sandbox *sandbox);
int cgroup_measure(const struct sandbox *sandbox, struct usage *usage);
void cgroup_remove(const struct sandbox *sandbox);

/* meter.c and meter_memory.c: the same figures without a cgroup, from /proc. */

struct meter {
    const struct sandbox *sandbox;
    pid_t job;
    struct buffer seen; /* each process's own CPU time at the last sample */
    int64_t seen_ticks; /* the sum of all that was ever seen so */
    int64_t bound_when_exact_kb;
    struct buffer text;
    int64_t effort; /* bytes of text read */
    int error;      /* of a reading that failed, though its process was there */
};

struct process {
    pid_t pid, parent;
    pid_t task; /* one of its threads that is alive */
    int64_t ticks;
};

int step_watch_processes(struct sandbox *sandbox);
int meter_measure(struct meter *meter, struct usage *usage);
void meter_measure_memory(struct meter *meter, const struct process *processes, size_t count,
                          struct usage *usage);

/* meter_read.c */

/* Keeps a negative errno in meter->error, unless it means that a process or mapping has gone. */
void meter_note(struct meter *meter, int result);

/* Opens /proc/PID/NAME, or returns -1. */
int meter_open(struct meter *meter, pid_t pid, const char *name);

/* The text of /proc/PID/NAME, until the next call; empty if the process has gone. */
const char *meter_read(struct meter *meter, pid_t pid, const char *name);

/* The number after `key` in the text, or 0. */
int64_t meter_number(const char *text, const char *key);

/* Of the file system on which `fd` is; 0 if there is no descriptor. */
int64_t meter_used_kb(int fd);

/* CPU time of the processes that the init has reaped, and of those that they had reaped. */
int64_t meter_reaped_cpu_ms(void);

/* watchdog.c: returns once the job has ended or been stopped, and none of its processes lives. */
void watchdog_run(const struct sandbox *sandbox, pid_t job, int64_t started_us,
                  struct outcome *outcome);

/* limits.c: why the job must be stopped now, or REASON_NONE. */
enum reason limits_passed(const struct job_limits *limits, const struct usage *usage,
                          int64_t elapsed_ms);

/* How long the job cannot pass a limit by much, in microseconds. */
int64_t limits_safe_time_us(const struct job_limits *limits, const struct usage *usage,
                            int64_t elapsed_us);
