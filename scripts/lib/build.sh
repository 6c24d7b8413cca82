# shellcheck shell=bash
# Builds one CMake preset into build/PRESET. It is quiet unless it fails.

build_preset() {
    local root log
    root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
    log=$root/build/$1.log
    mkdir -p "$root/build"
    [[ -e $root/build/$1/build.ninja ]] || echo "Building in build/$1" >&2
    if ! (cd "$root" && flock "build/$1.lock" sh -c "cmake --preset $1 && cmake --build --preset $1") >"$log" 2>&1; then
        tail -n 60 "$log" >&2
        echo "The build failed; all of its output is in $log" >&2
        return 2
    fi
}
