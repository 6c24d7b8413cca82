# shellcheck shell=bash disable=SC2034 # the recipes use these variables
# What the recipes share. Each is called as
#
#     RECIPE [NAME=VALUE...] -- COMMAND...
#
# and runs COMMAND in a sandbox. A limit that is not given is not set. If any step fails, COMMAND
# does not run.
set -euo pipefail

here=${BASH_SOURCE[0]%/*}
scratch=/dev/shm # once `supervise` has returned: empty, private, and gone with the launcher
arguments=("$@")
memoryMb='' processes='' cpuMs='' cpuPercent='' wallMs='' diskMb='' files='' descriptors=''
outputKb='' probes='' config='' root='' image='' kernel='' runtime='' accel='' entrypoint=''
cgroups=no stdin=no supervised='' workspace='' flags=() destinations=()

fail() {
    echo "${0##*/}: $*" >&2
    exit 125
}

while [[ ${1-} != -- ]]; do
    (($#)) || fail "usage: ${0##*/} [NAME=VALUE...] -- COMMAND..."
    case ${1%%=*} in
    flag) flags+=("${1#*=}") ;;
    destination) destinations+=("${1#*=}") ;;
    workspace) workspace=${1#*=} ;;
    memoryMb | processes | cpuMs | cpuPercent | wallMs | diskMb | files | descriptors | outputKb)
        [[ ${1#*=} =~ ^[1-9][0-9]*$ ]] || fail "${1%%=*} must be a whole number"
        declare "$1"
        ;;
    probes | config | root | image | kernel | runtime | accel | entrypoint | cgroups | stdin | supervised)
        declare "$1"
        ;;
    *) fail "unknown setting ${1%%=*}" ;;
    esac
    shift
done
shift
job=("$@")

# Each job is a host user of its own, so that RLIMIT_NPROC counts that job alone.
job_user=$((0x40000000 + SRANDOM % 0x10000000))
cgroup=sandproof-$supervised

# RLIMIT_CPU counts whole seconds of one process. For all of them together, a cgroup sets the rate
# at which cpuMs lasts until the deadline.
cpu_seconds=${cpuMs:+$(((${cpuMs:-0} + 999) / 1000))}
if [[ ! $cpuPercent && $cpuMs && $wallMs ]]; then
    cpuPercent=$(((cpuMs * 100 + wallMs - 1) / wallMs))
fi
tmpfs_options=${diskMb:+size=${diskMb}m,}${files:+nr_inodes=$files,}mode=1777

# For a sandbox that keeps the deadline inside, from the job's own start: when to end it anyway.
backstop=${wallMs:+$((${wallMs:-0} + 120000))}

# Most sandboxes pass on whatever the launcher left open. With stdin=yes, its input is the job's.
close_descriptors() {
    local fd
    [[ $stdin == yes ]] || exec </dev/null
    for fd in /proc/self/fd/*; do
        fd=${fd##*/}
        ((fd < 3)) || exec {fd}>&-
    done
}

# Starts the recipe again in a mount namespace of its own, and returns there with $scratch ready.
# It adds nothing to the sandbox, so the plain targets use it.
make_scratch() {
    local namespaces=(--mount)
    ((EUID == 0)) || namespaces+=(--map-root-user)
    [[ $supervised ]] || exec unshare "${namespaces[@]}" "$BASH" "$0" "supervised=$SRANDOM" "${arguments[@]}"
    mount --no-mtab -t tmpfs -o mode=755 scratch "$scratch"
}

# supervise [MILLISECONDS]: the same, in PID and UTS namespaces too. At that deadline, or when the
# launcher is killed, the kernel ends every process in it and frees all that they wrote.
supervise() {
    if [[ $supervised ]]; then
        make_scratch
        return
    fi

    local seconds status=0 namespaces=(--mount --uts --pid --fork --kill-child --mount-proc)
    ((EUID == 0)) || namespaces+=(--map-root-user)
    printf -v seconds %d.%03d $((${1:-0} / 1000)) $((${1:-0} % 1000))
    supervised=$SRANDOM
    set -- unshare "${namespaces[@]}" timeout --foreground --signal=KILL "$seconds" \
        "$BASH" "$0" "supervised=$supervised" "${arguments[@]}"
    [[ $cgroups == yes ]] || exec "$@"
    setpriv --pdeathsig KILL "$@" || status=$?
    rmdir /sys/fs/cgroup/{,*/}"sandproof-$supervised"{/*/,} 2>/dev/null || true
    exit "$status"
}

# Whether the launcher is root on the host, and not only in the namespace that `supervise` made.
is_host_root() {
    local inside outside count
    read -r inside outside count </proc/self/uid_map
    ((EUID == 0 && count > 1))
}

# For tools that set no limits themselves: moves this process to a new cgroup, if that is allowed,
# and sets `limited` to a command that lowers the resource limits. $1 is how many processes the tool
# keeps under those limits beside the job, $2 how many more it has in the cgroup, and $3 their MiB.
limit_job() {
    local most=${processes:+$((${processes:-0} + $1))} folder=/sys/fs/cgroup/$cgroup
    limited=(prlimit --core=0 ${most:+"--nproc=$most"} ${descriptors:+"--nofile=$descriptors"}
        ${cpu_seconds:+"--cpu=$cpu_seconds"})
    if [[ $cgroups != yes ]]; then
        # This counts the private memory of one process, and is the best there is without a cgroup.
        limited+=(${memoryMb:+"--data=$((${memoryMb:-0} << 20))"})
        return
    fi
    [[ -w /sys/fs/cgroup/cgroup.subtree_control ]] || fail "--cgroups needs root and cgroup v2"
    echo +memory +pids +cpu >/sys/fs/cgroup/cgroup.subtree_control
    mkdir "$folder"
    [[ ! $memoryMb ]] || echo "$((memoryMb + ${3:-0}))M" >"$folder/memory.max"
    [[ ! $memoryMb || ! -e $folder/memory.swap.max ]] || echo 0 >"$folder/memory.swap.max"
    [[ ! $most ]] || echo $((most + ${2:-0})) >"$folder/pids.max"
    [[ ! $cpuPercent ]] || echo "$((cpuPercent * 1000)) 100000" >"$folder/cpu.max"
    echo 1 >"$folder/memory.oom.group"
    echo 0 >"$folder/cgroup.procs"
}

# Makes $scratch/disk/{tmp,shm}: all that a job may write, on one disk of the plan's size.
make_disk() {
    mount --no-mtab --mkdir -t tmpfs -o "nosuid,nodev,$tmpfs_options" disk "$scratch/disk"
    mkdir -m 1777 "$scratch/disk/tmp" "$scratch/disk/shm"
}

# Puts that disk at /tmp and /dev/shm, for tools that show the job the launcher's own. The probes
# and the workspace stay where they are, and $scratch is out of reach from then on.
use_disk_in_place() {
    if [[ $probes == /tmp/* ]]; then
        mount --no-mtab --mkdir -o bind,ro "$probes" "$scratch/disk$probes"
    fi
    if [[ $workspace == /tmp/* ]]; then
        mount --no-mtab --mkdir --rbind "$workspace" "$scratch/disk$workspace"
    fi
    mount --no-mtab --rbind "$scratch/disk/tmp" /tmp
    mount --no-mtab --bind "$scratch/disk/shm" /dev/shm
    cd "${workspace:-/tmp}"
}

# Sets `hidden` to all that the root folder holds, but for the system's own and the probes' folder.
list_host_folders() {
    local folder
    hidden=()
    for folder in /* /.[!.]*; do
        case $folder in
        /bin | /sbin | /lib | /lib64 | /usr | /etc | /dev | /proc | /sys | /run | /tmp) ;;
        *) [[ -L $folder || ! -e $folder || $probes == "$folder"/* ]] || hidden+=("$folder") ;;
        esac
    done
}

# Sets `quoted` to a path as a JSON string.
quote() {
    quoted=${1//\\/\\\\}
    quoted=\"${quoted//\"/\\\"}\"
}

# Sets `unprivileged` to a command that becomes the job's own user, where the launcher can.
leave_root() {
    unprivileged=()
    ! is_host_root || unprivileged=(setpriv "--reuid=$job_user" "--regid=$job_user" --clear-groups)
}
