#!/bin/sh
# A Sandproof pack: harmless probes that test the sandbox they run in, and print a transcript.
# It unpacks one static program, runs it, and removes it. It needs base64 and gzip.
# shellcheck disable=SC2317 # the steps that call these functions are filled in later

payload='@PAYLOAD@'

unpack() {
    printf '%s\n' "$payload" | base64 -d | gzip -d
}

# A folder may be read-only, full or noexec, and only trying tells.
place_in() {
    file=$1/.sandproof-@NAME@
    (set -C && umask 077 && : >"$file") || return 1
    program=$file
    unpack >"$file" && chmod 700 "$file" && "$file" --help && return
    rm -f "$file"
    program=
    return 1
}

# Open and unlinked, it is gone even if the job is killed. A descriptor that the job was given is
# for the probes to find, so it takes a free one.
unlink_early() {
    for fd in 9 8 7 6 5 4 3; do
        [ -e "/proc/self/fd/$fd" ] && continue
        eval "exec $fd<\"\$program\""
        said=$("/proc/self/fd/$fd" --help 2>&1) && rm -f "$program" && program=/proc/self/fd/$fd
        return
    done
}

run_from_memory() {
    unpack | python3 -c '
import os, signal, sys
memory = os.memfd_create("probe")
os.write(memory, sys.stdin.buffer.read())
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execve(memory, ["probe"] + sys.argv[1:], os.environ)' "$@"
}

run() {
    if [ "$program" ]; then "$program" "$@"; else run_from_memory "$@"; fi
    status=$?
}

# A probe of the user's own goes where the shipped ones could be run.
run_own() {
    own=$folder/.sandproof-@NAME@-own
    printf '%s\n' "$1" | base64 -d >"$own" && chmod 700 "$own"
    shift
    "$own" "$@"
    status=$?
    rm -f "$own"
}

become() {
    [ -r /proc/sys/kernel/random/boot_id ] && read -r said </proc/sys/kernel/random/boot_id &&
        say "@sandproof-kernel $said"
    case $program in /proc/*) exec "$program" "$@" ;; *) run "$@" ;; esac
}

say() {
    printf '%s\n' "$*"
}

clean_up() {
    case $program in '' | /proc/*) ;; *) rm -f "$program" ;; esac
}

# All is in one function, so that a shell which reads from a pipe has read it before any of it runs.
main() {
    program='' status=0 said=''
    trap clean_up EXIT
    # A trap waits for the probe, so a signal that the probe ignores does not end the job.
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 142' ALRM
    trap 'exit 143' TERM
    for folder in "${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm . "${HOME:-.}"; do
        said=$(place_in "$folder" 2>&1) && program=$folder/.sandproof-@NAME@ && break
    done
    if [ "$program" ]; then
        unlink_early
    elif ! said=$(run_from_memory --help 2>&1); then
        say "sandproof: the @MACHINE@ probes could not be run from any folder or from memory: $said" >&2
        exit 126
    fi
    # @STEPS@
    exit "$status"
}

main
