# shellcheck shell=bash
# Prints the options that give an emulated kernel a true clock. On a busy host it cannot measure its
# time-stamp counter, and then loses time or hangs. That counter is the host's, whose rate is known.
clock_options() {
    local name value
    [[ $HOSTTYPE == x86_64 ]] || return 0
    while IFS=$'\t :' read -r name value; do
        if [[ $name == bogomips ]]; then
            echo "tsc_early_khz=$((10#${value/./} * 5)) tsc=reliable no_timer_check"
            return
        fi
    done </proc/cpuinfo
}
