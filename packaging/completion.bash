# shellcheck shell=bash disable=SC2154
# Completion for sandproof. The build puts _sandproof_options, the table of subcommands, above this.

_sandproof_checks() {
    "$1" list 2>/dev/null | awk '/^[a-z0-9]/ { print $1 }'
}

# The names of the shipped plans or targets.
_sandproof_shipped() {
    local program file
    program=$(readlink -f "$(command -v "$1")") || return
    for file in "${program%/bin/*}/share/sandproof/$2"/*.json; do
        [[ ! -e $file ]] || basename "$file" .json
    done
}

_sandproof() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} words='' lead='' option options

    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words="${!_sandproof_options[*]} --help --version"
    elif [[ -z $command || " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return
    elif [[ $previous == --only || $previous == --skip ]]; then
        [[ $word != *,* ]] || lead=${word%,*},
        words=$(_sandproof_checks "$program")
    elif [[ $previous == --plan || $previous == --target ]]; then
        mapfile -t COMPREPLY < <(compgen -f -X '!*.json' -- "$word")
        words=$(_sandproof_shipped "$program" "${previous#--}s")
    elif [[ $word == -* ]]; then
        read -ra options <<<"${_sandproof_options[$command]:-}"
        for option in "${options[@]}"; do
            words+=" ${option%%=*}"
        done
    elif [[ $command == explain ]]; then
        words=$(_sandproof_checks "$program")
    elif [[ $command == verify ]]; then
        mapfile -t COMPREPLY < <(compgen -d -- "$word")
    elif [[ $command == schema ]]; then
        words='plan target check'
    fi
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$lead" -W "$words" -- "${word#"$lead"}")
}

complete -o default -F _sandproof sandproof
