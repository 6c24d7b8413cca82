cmake_minimum_required(VERSION 3.22)
project(sandproof VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Tests whether a sandbox for untrusted code fails closed")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(SANDPROOF_TESTS "Build the tests (needs libcheck and Python)" OFF)
option(SANDPROOF_PROBES_ONLY "Build only the probes, as for another architecture" OFF)
option(SANDPROOF_WERROR "Treat warnings as errors" OFF)
set(SANDPROOF_INSTRUMENT "" CACHE STRING "Sanitizer or coverage flags, for all but the probes")

include(cmake/Build.cmake)

if(SANDPROOF_PROBES_ONLY)
  add_subdirectory(probes)
  return()
endif()

add_subdirectory(lib)
add_subdirectory(broker)
add_subdirectory(fuzz)
add_subdirectory(probes)
add_subdirectory(runner)
add_subdirectory(tests/twins) # `sandproof selftest` needs them in every build
add_subdirectory(launchers)
add_subdirectory(packaging)

if(SANDPROOF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
