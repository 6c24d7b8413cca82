# shellcheck shell=bash disable=SC2034 # the recipes use these variables
# What a coding agent's commands must not have in their own project. The names cover
# share/sandproof/lists/workspace.json, which says what runs each file.
# shellcheck source=launchers/recipes/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

: "${descriptors:=4096}" # or the job could raise its own limit

trusted_folders=(.git .husky .githooks .claude .cursor .roo .kiro .amazonq .codex .gemini .github
    .opencode .vscode .devcontainer .idea .zed .venv)
trusted_files=(.gitattributes .gitmodules .pre-commit-config.yaml lefthook.yml .lefthook.yml
    lefthook-local.yml .lintstagedrc .mcp.json opencode.json .aider.conf.yml .devcontainer.json .exrc
    .nvim.lua .dir-locals.el .envrc mise.toml .mise.toml mise.local.toml)
secret_names=(.env '.env.*' .dev.vars .git-credentials .netrc '*.tfstate' master.key secrets.toml)

# A mount needs something to stand on, so this makes an empty one for each name that is missing, and
# starts the recipe again. Taking one away would unmount it in every job, so the last to end does
# that. It knows them by their time. Each argument is one more path, with a / if it is a folder.
hold_placeholders() {
    [[ $workspace && ! $supervised && ! ${placeholders_held-} ]] || return 0
    local path lock status=0 made=() all=("${trusted_folders[@]/%//}" "${trusted_files[@]}" "$@")
    all=("${all[@]/#/$workspace/}")
    exec {lock}<"$workspace"
    flock --shared "$lock"
    for path in "${all[@]}"; do
        [[ -e ${path%/} || -L ${path%/} || -f ${path%/*} ]] || made+=("$path")
    done
    for path in "${made[@]}"; do
        if [[ $path == */ ]]; then mkdir -p "$path"; else : >>"$path"; fi
    done
    ((${#made[@]} == 0)) || touch --date=@1 "${made[@]}"
    placeholders_held=yes setpriv --pdeathsig KILL "$BASH" "$0" "${arguments[@]}" || status=$?
    if flock --exclusive --nonblock "$lock"; then
        mapfile -d '' made < <(find "${all[@]%/}" -maxdepth 0 ! -newermt @1 -print0 2>/dev/null | sort -zr)
        ((${#made[@]} == 0)) || find "${made[@]}" -maxdepth 0 -empty -delete
    fi
    exit "$status"
}

# Sets `trusted` to each file and folder with one of those names, at any depth.
list_trusted() {
    local name tests=()
    for name in "${trusted_folders[@]}" "${trusted_files[@]}"; do
        tests+=(-o -name "$name")
    done
    mapfile -d '' trusted < <(find "$workspace" \( -name node_modules -o -type d ! -readable \) -prune \
        -o \( "${tests[@]:1}" \) -prune -printf '%P\0')
    wait $! || fail "cannot search $workspace"
    trusted=("${trusted[@]/#/$workspace/}")
}

# Sets `quoted` to its arguments as JSON strings, with commas between them.
quote_all() {
    local word list=''
    for word; do
        quote "$word"
        list+=${list:+, }$quoted
    done
    quoted=$list
}

# Like leave_root. An ordinary user leaves the root of the namespace that `supervise` made, and the
# real root becomes the workspace's owner.
leave_any_root() {
    leave_root
    if ! is_host_root; then
        unprivileged=(unshare --map-user=1000 --map-group=1000)
    elif [[ $workspace && ! -O $workspace ]]; then
        unprivileged=(setpriv "--reuid=$(stat -c %u "$workspace")" "--regid=$(stat -c %g "$workspace")" --clear-groups)
    elif [[ $workspace ]]; then
        fail "root owns $workspace, and no job may change root's files. Give the project to an ordinary user"
    fi
}
