#!/usr/bin/env bash
# The GitHub Action's main step. action.yml describes the INPUT_ variables.
set -euo pipefail

arguments=(--out "$INPUT_OUT")
add() {
    [[ -z $2 ]] || arguments+=("$1=$2")
}

add --baseline "${INPUT_BASELINE:-}"
if [[ -n ${INPUT_MERGE:-} ]]; then
    unset INPUT_SHARD # a merge is the gate, whatever else it is given
    arguments=(merge "${arguments[@]}" -- "$INPUT_MERGE"/*/report.json)
elif [[ -n ${INPUT_FUZZ_SECONDS:-} ]]; then
    unset INPUT_SHARD
    add --seconds "$INPUT_FUZZ_SECONDS"
    add --keep "${INPUT_CORPUS:-}"
    add --plan "${INPUT_PLAN:-}"
    add --target "${INPUT_TARGET:-}"
    while read -r harness; do
        add --harness-bin "$harness"
    done <<<"${INPUT_HARNESS_BIN:-}"
    arguments=(fuzz "${arguments[@]}")
else
    add --plan "${INPUT_PLAN:-}"
    add --target "${INPUT_TARGET:-}"
    add --only "${INPUT_ONLY:-}"
    add --shard "${INPUT_SHARD:-}"
    arguments=(run "${arguments[@]}")
fi

# The log quotes what the sandbox printed, which must not pass for a workflow command.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
status=0
echo "::stop-commands::$pause"
sandproof "${arguments[@]}" || status=$?
echo "::$pause::"
echo "status=$status" >>"$GITHUB_OUTPUT"

if [[ $status == [13] && -n ${INPUT_SHARD:-} ]]; then
    exit 0
fi
if [[ $status == [013] && -z ${INPUT_SHARD:-} && -f $INPUT_OUT/report.md ]]; then
    cat -- "$INPUT_OUT/report.md" >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
