# shellcheck shell=bash
# Builds a bundle for an OCI runtime, with no image and no registry, and runs it.
# shellcheck source=launchers/recipes/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

patches=()

# add_mount FROM TO ro|rw
add_mount() {
    local from quoted
    quote "$1" && from=$quoted && quote "$2"
    patches+=('{"mounts+": [{"type": "bind", "source": '"$from"', "destination": '"$quoted"',
                             "options": ["bind", "nosuid", "nodev", "'"$3"'"]}]}')
}

# Runtimes make cgroups even when the config asks for none, so they get them read-only.
do_without_cgroups() {
    local folder type options
    while read -r _ folder type options _; do
        if [[ $type == cgroup2 && $folder == /sys/fs/cgroup/unified ]]; then
            umount --no-mtab --lazy "$folder" # crun refuses a mix of both versions
        elif [[ $type == cgroup* && $options == rw* ]]; then
            mount --no-mtab -o remount,bind,ro "$folder"
        fi
    done <<<"$(</proc/self/mounts)"
    patches+=('{"linux": {"resources": null, "cgroupsPath": null}}')
    case ${runtime##*/} in
    runc) flags+=(--rootless=true) ;;
    crun) flags+=(--cgroup-manager=disabled) ;;
    runsc) flags+=(--ignore-cgroups) ;;
    esac
}

# run_bundle COMMAND...: starts from the team's config, or else from the runtime's own.
run_bundle() {
    local quoted
    if [[ $cgroups == yes ]]; then
        patches+=('{"linux": {"cgroupsPath": "/'"$cgroup"'"}}')
    else
        do_without_cgroups
    fi
    if [[ ! $config ]]; then
        config=$scratch/config.json
        mkdir -p "$scratch/rootfs/tmp"
        "$runtime" spec --bundle "$scratch"
    fi
    if [[ $root ]]; then
        quote "$(realpath -e -- "$root")"
        patches+=('{"root": {"path": '"$quoted"'}}')
    fi
    add_mount "$probes" "$probes" ro
    mkdir "$scratch/bundle"
    "$here/oci-config" "$config" '{"process": {"terminal": false}}' "${patches[@]}" -- "$@" \
        >"$scratch/bundle/config.json"
    exec "$runtime" --root "$scratch/state" "${flags[@]}" run --bundle "$scratch/bundle" "$cgroup"
}
