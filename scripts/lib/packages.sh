# shellcheck shell=bash
# Installs missing Debian packages, and says which. No list may name a daemon.

# Prints the packages named in scripts/packages/NAME.txt, for each NAME given.
packages_listed() {
    local name
    for name in "$@"; do
        sed -e 's/#.*//' -e '/^[[:space:]]*$/d' "$(dirname "${BASH_SOURCE[0]}")/../packages/$name.txt"
    done
}

# Installs what is missing from the named lists.
packages_install() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian or Ubuntu, so nothing is installed. Needed: $(packages_listed "$@" | xargs)" >&2
        return 0
    fi
    for package in $(packages_listed "$@"); do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing: ${missing[*]}" >&2
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. As root: apt-get install ${missing[*]}" >&2
            return 2
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq >&2 || echo "Going on with the package lists as they are." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y \
        -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}" </dev/null >/dev/null
}
