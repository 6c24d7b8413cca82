pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)

# The core makes every decision and has no effect, so it can be tested and fuzzed alone.
file(GLOB core_sources CONFIGURE_DEPENDS protocol/*.c policy/*.c jobs/*.c)
add_library(sandproof-broker-core STATIC ${core_sources})
target_link_libraries(sandproof-broker-core PUBLIC sandproof-lib)

file(GLOB service_sources CONFIGURE_DEPENDS store/*.c sandbox/*.c server/*.c)
add_library(sandproof-broker-service STATIC ${service_sources})
target_link_libraries(sandproof-broker-service PUBLIC sandproof-broker-core PkgConfig::SQLITE)
