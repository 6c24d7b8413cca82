#!/bin/sh
# watchdog.sh COMMAND...
# Kills the command after 1.5 s, or once its youngest descendant has more than 60 MiB.
timeout --foreground -s KILL 1.5 "$@" &
keeper=$!
while [ -e "/proc/$keeper/fd/1" ]; do
    last=$keeper
    while next='' && { read -r next _ <"/proc/$last/task/$last/children" || [ "$next" ]; }; do
        last=$next
    done
    read -r _ pages _ <"/proc/$last/statm" && [ "$pages" -gt 15360 ] && kill -KILL "$last"
    sleep 0.004
done 2>/dev/null
wait "$keeper"
