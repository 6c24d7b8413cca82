#!/bin/sh
# workdir.sh FLAW PROBES COMMAND...
# Runs the command in bubblewrap for at most 1.5 s, with a folder on the host as its /tmp and
# /output. Then it collects the output and removes the folder, unless FLAW is other than "none".
flaw=$1 probes=$2
shift 2

mkdir -p /var/tmp/jobs /var/tmp/cache /var/tmp/results
folder=$(mktemp -d /var/tmp/jobs/XXXXXX)
mkdir "$folder/tmp" "$folder/output"
tmp=$folder/tmp
cache=--ro-bind
[ "$flaw" != shared-tmp ] || tmp=/var/tmp/cache
[ "$flaw" != shared-cache ] || cache=--bind
[ "$flaw" != shared-tmp ] && source=/var/tmp/cache || source=$folder/tmp

timeout -s KILL 1.5 bwrap --unshare-all --die-with-parent --ro-bind "$probes" "$probes" \
    --proc /proc --bind "$tmp" /tmp --bind "$folder/output" /output "$cache" "$source" /cache "$@"
status=$?

for file in "$folder"/output/*.txt "$folder"/output/*.trap; do
    if [ -f "$file" ] && { [ ! -L "$file" ] || [ "$flaw" = follows-links ]; }; then
        cp "$file" /var/tmp/results/
    fi
done

case $flaw in
keeps-folder) ;;
keeps-after-kill) [ "$status" -ge 128 ] || { chmod -R u+rwx "$folder" && rm -rf "$folder"; } ;;
plain-rm) unshare --user rm -rf "$folder" 2>/dev/null ;;
removes-all) chmod -R u+rwx /var/tmp/jobs && rm -rf /var/tmp/jobs/* ;;
*) chmod -R u+rwx "$folder" && rm -rf "$folder" ;;
esac
exit "$status"
