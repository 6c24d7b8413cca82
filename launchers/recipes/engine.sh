# shellcheck shell=bash
# For docker and podman, whose command lines are alike.
# shellcheck source=launchers/recipes/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

# Without an image of the team's, jobs run in one that holds only /tmp, so no registry is needed.
find_image() {
    [[ ! $image ]] || return 0
    image=localhost/sandproof-empty
    "$runtime" image inspect "$image" &>/dev/null ||
        tar -c --no-recursion --mode=1777 -C / tmp | "$runtime" import - "$image" >/dev/null 2>&1 ||
        fail "$runtime could not import an empty image; is its daemon running?"
}
