pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET GLOBAL libcjson)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sandproof-lib STATIC ${sources})
target_link_libraries(sandproof-lib PUBLIC PkgConfig::CJSON sandproof-instrument)
