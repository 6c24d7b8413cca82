# What an installation has besides the programs, and the Debian package. The manual, the completion
# and the schemas are made from the program's own tables, so they cannot fall behind it.

add_executable(describe-commands describe_commands.c)
target_link_libraries(describe-commands PRIVATE sandproof-runner)

set(made ${CMAKE_CURRENT_BINARY_DIR}/made)
add_custom_command(OUTPUT made.stamp VERBATIM
  DEPENDS describe-commands sandproof completion.bash sandproof.1.end
          ${PROJECT_SOURCE_DIR}/corpora/schemas/descriptions.json
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${made}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${made}/man1 ${made}/schemas
  COMMAND describe-commands ${CMAKE_CURRENT_SOURCE_DIR} ${made}
  COMMAND sandproof schema plan > made/schemas/plan.schema.json
  COMMAND sandproof schema check > made/schemas/check.schema.json
  COMMAND sandproof schema target > made/schemas/target.schema.json
  COMMAND ${CMAKE_COMMAND} -E touch made.stamp
  COMMENT "Writing the manual, the completion and the schemas")
add_custom_target(manual ALL DEPENDS made.stamp)

install(DIRECTORY ${made}/man1 DESTINATION share/man)
install(FILES sandproof-broker.1 DESTINATION share/man/man1)
install(DIRECTORY ${made}/schemas DESTINATION share/sandproof)
install(FILES ${made}/completion DESTINATION share/bash-completion/completions RENAME sandproof)
install(FILES sandproof.apparmor DESTINATION share/sandproof/apparmor RENAME sandproof)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/sandproof)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/sandproof RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The Sandproof project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Sandproof runs hostile but harmless probes in a sandbox, judges them on\nevidence gathered outside it, and writes reports for people and for CI.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bubblewrap, bash-completion")
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/InstalledSize.cmake)
include(CPack)
