# shellcheck shell=bash disable=SC2034 # the recipes use these variables
# What a coding agent's commands must not have in their own project. The names cover
# share/sandproof/lists/workspace.json, which says what runs each file.
# shellcheck source=launchers/recipes/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

trusted_names=(.git .gitattributes .gitmodules .husky .githooks .pre-commit-config.yaml lefthook.yml
    .lefthook.yml lefthook-local.yml .lintstagedrc .claude .mcp.json .cursor .roo .kiro .amazonq .codex
    .gemini .github opencode.json .opencode .aider.conf.yml .vscode .devcontainer .devcontainer.json
    .idea .zed .exrc .nvim.lua .dir-locals.el .envrc mise.toml .mise.toml mise.local.toml .venv)
secret_names=(.env '.env.*' .dev.vars .git-credentials .netrc '*.tfstate' master.key secrets.toml)

# Sets `trusted` to each of those names at the top of the workspace, and wherever else it is.
list_trusted() {
    local name tests=()
    for name in "${trusted_names[@]}"; do
        tests+=(-o -name "$name")
    done
    mapfile -d '' trusted < <(find "$workspace" \( -name node_modules -o -type d ! -readable \) -prune \
        -o \( "${tests[@]:1}" \) -prune -printf '%P\0')
    wait $! || fail "cannot search $workspace"
    for name in "${trusted_names[@]}"; do
        [[ -e $workspace/$name ]] || trusted+=("$name")
    done
    trusted=("${trusted[@]/#/$workspace/}")
}

# Sets `quoted` to its arguments as JSON strings, with commas between them.
quote_all() {
    local word all=''
    for word; do
        quote "$word"
        all+=${all:+, }$quoted
    done
    quoted=$all
}
