# shellcheck shell=bash
# Runs systemd-nspawn with no image, and with no help from a running systemd.
# shellcheck source=launchers/recipes/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

# It always makes cgroups below its own, and has no option to do without.
[[ $cgroups == yes && -w /sys/fs/cgroup/cgroup.subtree_control ]] ||
    fail "systemd-nspawn needs root, cgroup v2 and --cgroups"

# Sets `nspawn` to the command, less its options and the job. Its state goes in a /run of its own.
prepare_nspawn() {
    mount --no-mtab -t tmpfs -o mode=755 run /run
    if [[ ! $root ]]; then
        root=$scratch/root
        mkdir -p "$root"/{usr,etc,tmp,proc,sys,dev,run,var} "$root$probes"
    fi
    # shellcheck disable=SC2034 # the recipes use it
    nspawn=(env SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 systemd-nspawn --quiet --register=no --keep-unit
        --console=pipe --machine=job --link-journal=no "--directory=$root" "--bind-ro=$probes")
}
