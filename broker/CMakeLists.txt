pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET GLOBAL libseccomp)
find_library(HTTP_PARSER http_parser REQUIRED)
find_package(Threads REQUIRED)

# The core makes every decision and has no effect, so it can be tested and fuzzed alone.
file(GLOB core_sources CONFIGURE_DEPENDS protocol/*.c policy/*.c jobs/*.c)
add_library(sandproof-broker-core STATIC ${core_sources})
target_link_libraries(sandproof-broker-core PUBLIC sandproof-lib ${HTTP_PARSER})

file(GLOB service_sources CONFIGURE_DEPENDS store/*.c sandbox/*.c server/*.c)
add_library(sandproof-broker-service STATIC ${service_sources})
target_link_libraries(sandproof-broker-service PUBLIC sandproof-broker-core PkgConfig::SQLITE
                      PkgConfig::SECCOMP Threads::Threads sandproof-version)

add_executable(sandproof-broker main.c)
target_link_libraries(sandproof-broker PRIVATE sandproof-broker-service)
# Bound at start, or every init and job would look its symbols up again.
target_link_options(sandproof-broker PRIVATE LINKER:-z,now LINKER:-z,relro)
set_target_properties(sandproof-broker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SANDPROOF_BIN})
install(TARGETS sandproof-broker RUNTIME DESTINATION bin)
