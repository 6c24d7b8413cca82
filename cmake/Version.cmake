# Writes OUTPUT, which defines sandproof_version, from VERSION and the commit of SOURCE. It runs in
# every build, and touches the file only when that text changes.

cmake_minimum_required(VERSION 3.22)

set(commit "$Format:%H$") # `git archive` fills this in
set(changes "")

# A source archive may lie inside another project's repository.
if(EXISTS ${SOURCE}/.git AND NOT commit MATCHES "^[0-9a-f]+$")
  set(git git --no-optional-locks --git-dir=.git)
  execute_process(COMMAND ${git} rev-parse --verify HEAD WORKING_DIRECTORY ${SOURCE}
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND ${git} status --porcelain --untracked-files=no
                  WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE changes ERROR_QUIET)
endif()

if(commit MATCHES "^[0-9a-f]+$")
  string(SUBSTRING ${commit} 0 12 commit)
  string(APPEND VERSION +${commit})
  if(NOT changes STREQUAL "")
    string(APPEND VERSION .dirty)
  endif()
endif()

file(CONFIGURE OUTPUT ${OUTPUT} @ONLY
     CONTENT "#include \"lib/version.h\"\n\nconst char sandproof_version[] = \"${VERSION}\";\n")
