# shellcheck shell=bash
# Fetches the distribution's source of cJSON, so that the fuzzers can see inside it. It uses an apt
# folder of its own, so it needs no root and changes nothing on the machine.

# Puts cJSON.c and cJSON.h into FOLDER, unless they are there. Returns 1 if they cannot be had.
cjson_fetch() {
    local folder=$1 work address place status=0
    [[ -f $folder/cJSON.c ]] && return 0
    command -v apt-cache >/dev/null || return 1
    work=$(mktemp -d)
    mkdir -p "$work/lists/partial" "$folder"
    apt-cache madison libcjson-dev | cut -d '|' -f 3 | while read -r address place _; do
        echo "deb-src $address ${place%/*} ${place##*/}"
    done | sort -u >"$work/sources.list"

    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work")
    (cd "$work" && "${apt[@]}" update && "${apt[@]}" source cjson) >"$work/log" 2>&1 &&
        cp "$work"/cjson-*/cJSON.{h,c} "$folder" || status=1
    rm -rf "$work"
    return "$status"
}
