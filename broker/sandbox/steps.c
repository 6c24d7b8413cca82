/* The whole sandbox, in the order in which it is built. */
#include "broker/sandbox/internal.h"

#include <stdio.h>

const struct sandbox_step sandbox_steps[] = {
    {"choose-users", STAGE_LAUNCHER, step_choose_users},
    {"check-powers", STAGE_LAUNCHER, step_check_powers},
    {"hide-processes", STAGE_LAUNCHER, step_hide_processes},
    {"open-cgroup", STAGE_LAUNCHER, step_open_cgroup},
    {"leave-keyring", STAGE_LAUNCHER, step_leave_keyring},
    {"list-calls", STAGE_LAUNCHER, step_list_calls},
    {"compile-filter", STAGE_LAUNCHER, step_compile_filter},
    {"empty-environment", STAGE_LAUNCHER, step_empty_environment},
    {"wipe-environment", STAGE_LAUNCHER, step_wipe_environment},
    {"wipe-arguments", STAGE_LAUNCHER, step_wipe_arguments},

    {"prepare-network", STAGE_AHEAD, step_prepare_network},

    {"map-user", STAGE_INIT, step_map_user},
    {"make-cgroup", STAGE_INIT, step_make_cgroup},
    {"leave-network", STAGE_INIT, step_leave_network},
    {"leave-ipc", STAGE_INIT, step_leave_ipc},
    {"rename-host", STAGE_INIT, step_rename_host},
    {"prepare-streams", STAGE_INIT, step_prepare_streams},
    {"mount-root", STAGE_INIT, step_mount_root},
    {"mount-scratch", STAGE_INIT, step_mount_scratch},
    {"mount-devices", STAGE_INIT, step_mount_devices},
    {"mount-proc", STAGE_INIT, step_mount_proc},
    {"write-input", STAGE_INIT, step_write_input},
    {"open-channel", STAGE_INIT, step_open_channel},
    {"mount-folders", STAGE_INIT, step_mount_folders},
    {"watch-processes", STAGE_INIT, step_watch_processes},
    {"own-memory-files", STAGE_INIT, step_own_memory_files},
    {"seal-root", STAGE_INIT, step_seal_root},
    {"enter-root", STAGE_INIT, step_enter_root},
    {"protect-init", STAGE_INIT, step_protect_init},

    {"join-cgroup", STAGE_JOB, step_join_cgroup},
    {"leave-cgroups", STAGE_JOB, step_leave_cgroups},
    {"leave-session", STAGE_JOB, step_leave_session},
    {"reset-signals", STAGE_JOB, step_reset_signals},
    {"attach-streams", STAGE_JOB, step_attach_streams},
    {"landlock", STAGE_JOB, step_landlock},
    {"close-descriptors", STAGE_JOB, step_close_descriptors},
    {"limit-processes", STAGE_JOB, step_limit_processes},
    {"limit-descriptors", STAGE_JOB, step_limit_descriptors},
    {"limit-rest", STAGE_JOB, step_limit_rest},
    {"filter-calls", STAGE_JOB, step_filter_calls},
    {"drop-groups", STAGE_JOB, step_drop_groups},
    {"drop-bounding-set", STAGE_JOB, step_drop_bounding_set},
    {"switch-user", STAGE_JOB, step_switch_user},
    {"drop-capabilities", STAGE_JOB, step_drop_capabilities},
    {"no-new-privileges", STAGE_JOB, step_no_new_privileges},

    {"collect-output", STAGE_END, step_collect_output},
    {0},
};

int sandbox_run_stage(struct sandbox *sandbox, const struct sandbox_step *steps, enum stage stage,
                      char detail[DETAIL_SIZE])
{
    for (const struct sandbox_step *step = steps; step->name; step++) {
        sandbox->subject[0] = '\0';

        int result = step->stage == stage ? step->run(sandbox) : 0;
        if (result < 0) {
            snprintf(detail, DETAIL_SIZE, "step %s: %s%s%s", step->name, sandbox->subject,
                     sandbox->subject[0] ? ": " : "", strerror(-result));
            return result;
        }
    }
    return 0;
}
