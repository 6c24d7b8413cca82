pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET GLOBAL libcjson)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sandproof-lib STATIC ${sources})
target_link_libraries(sandproof-lib PUBLIC PkgConfig::CJSON sandproof-instrument)

# A library of its own, so that a new commit relinks only what prints the version.
set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.c)
add_custom_target(find-version BYPRODUCTS ${version_source} VERBATIM COMMENT "Finding the commit"
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DSOURCE=${PROJECT_SOURCE_DIR}
          -DOUTPUT=${version_source} -P ${PROJECT_SOURCE_DIR}/cmake/Version.cmake)
add_library(sandproof-version STATIC ${version_source})
add_dependencies(sandproof-version find-version)
