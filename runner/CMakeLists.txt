pkg_check_modules(RUNNER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libmnl libmicrohttpd)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(sandproof-runner STATIC ${sources})
target_link_libraries(sandproof-runner PUBLIC sandproof-lib PkgConfig::RUNNER_LIBRARIES)

add_executable(sandproof main.c)
target_link_libraries(sandproof PRIVATE sandproof-runner)
set_target_properties(sandproof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SANDPROOF_BIN})

install(TARGETS sandproof DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpora/ DESTINATION share/sandproof USE_SOURCE_PERMISSIONS)
