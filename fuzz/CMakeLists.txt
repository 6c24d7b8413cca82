# Each harness/NAME.c is built in one of two ways. A build with tests gives fuzz/replay/NAME, which
# runs the files named. A build with SANDPROOF_FUZZ_ENGINE gives the fuzzer itself; Engines.cmake
# makes one such build for each engine.

option(SANDPROOF_FUZZ "Build and install the fuzzers too (needs clang and AFL++)" OFF)
set(SANDPROOF_FUZZ_ENGINE "" CACHE STRING "Link flags that bring in an engine's main()")
set(SANDPROOF_FUZZ_OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/replay CACHE PATH "Where harnesses are put")
set(SANDPROOF_FUZZ_LINKER C CACHE STRING "C or CXX: which compiler links the harnesses")
set(SANDPROOF_CJSON_SOURCE ${PROJECT_SOURCE_DIR}/build/cjson CACHE PATH "The folder of cJSON.c")

# The judges and the mutator. An engine's build leaves them uninstrumented: their branches would
# only mislead it, and they would take most of the time. AFL_NOOPT makes afl-cc a plain compiler.
set(plainly ${CMAKE_COMMAND} -E env AFL_NOOPT=1)
function(fuzz_support name)
  add_library(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  if(SANDPROOF_FUZZ_ENGINE)
    set_target_properties(${name} PROPERTIES C_COMPILER_LAUNCHER "${plainly}"
                                             C_LINKER_LAUNCHER "${plainly}")
  else()
    target_link_libraries(${name} PUBLIC sandproof-instrument)
  endif()
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS model/*.c oracle/*.c mutator/*.c)
fuzz_support(fuzz-support STATIC ${support_sources})

# The engine of `sandproof fuzz --target`. It needs no special compiler, so every build has it.
file(GLOB wire_sources CONFIGURE_DEPENDS wire/*.c)
add_executable(fuzz-wire ${wire_sources})
target_link_libraries(fuzz-wire PRIVATE fuzz-support sandproof-runner)
set_target_properties(fuzz-wire PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SANDPROOF_LIBEXEC})
install(TARGETS fuzz-wire DESTINATION libexec/sandproof)

if(SANDPROOF_FUZZ)
  include(Engines.cmake)
endif()
if(NOT SANDPROOF_TESTS AND NOT SANDPROOF_FUZZ_ENGINE)
  return()
endif()

file(GLOB world_sources CONFIGURE_DEPENDS world/*.c)
fuzz_support(fuzz-world OBJECT ${world_sources})

fuzz_support(fuzz-afl-mutator MODULE engine/afl.c)
target_link_libraries(fuzz-afl-mutator PRIVATE fuzz-support)
set_target_properties(fuzz-afl-mutator PROPERTIES PREFIX "" OUTPUT_NAME mutator
                                                  LIBRARY_OUTPUT_DIRECTORY ${SANDPROOF_FUZZ_OUTPUT})

add_library(fuzz-engine INTERFACE)
if(NOT SANDPROOF_FUZZ_ENGINE)
  add_library(fuzz-replay STATIC engine/replay.c)
  target_link_libraries(fuzz-replay PUBLIC sandproof-lib)
  target_link_libraries(fuzz-engine INTERFACE fuzz-replay)
else()
  separate_arguments(engine_flags UNIX_COMMAND "${SANDPROOF_FUZZ_ENGINE}")
  target_link_libraries(fuzz-engine INTERFACE ${engine_flags})
  enable_language(${SANDPROOF_FUZZ_LINKER})

  # Linked into each harness, it takes the place of the shared library.
  if(NOT EXISTS ${SANDPROOF_CJSON_SOURCE}/cJSON.c)
    message(FATAL_ERROR "The fuzzers need the source of cJSON. scripts/fuzz fetches it, or else "
                        "give its folder as -DSANDPROOF_CJSON_SOURCE=")
  endif()
  add_library(fuzz-cjson OBJECT ${SANDPROOF_CJSON_SOURCE}/cJSON.c)
  target_compile_options(fuzz-cjson PRIVATE -w)
  target_link_libraries(fuzz-cjson PRIVATE sandproof-instrument)
  target_link_libraries(fuzz-engine INTERFACE $<TARGET_OBJECTS:fuzz-cjson>)
endif()

add_custom_target(harnesses)
add_dependencies(harnesses fuzz-afl-mutator)

file(GLOB harnesses CONFIGURE_DEPENDS harness/*.c)
foreach(source ${harnesses} engine/baseline.c)
  get_filename_component(name ${source} NAME_WE)
  fuzz_support(fuzz-${name}-objects OBJECT ${source} engine/libfuzzer.c)
  target_compile_definitions(fuzz-${name}-objects PRIVATE HARNESS_NAME="${name}")

  set(code sandproof-broker-core)
  if(name MATCHES "^(output|decoy|plan|report)$")
    set(code sandproof-runner)
  endif()
  add_executable(fuzz-${name})
  add_dependencies(harnesses fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE fuzz-${name}-objects fuzz-engine fuzz-support ${code})
  target_link_options(fuzz-${name} PRIVATE LINKER:--as-needed)
  set_target_properties(fuzz-${name} PROPERTIES OUTPUT_NAME ${name}
                        LINKER_LANGUAGE ${SANDPROOF_FUZZ_LINKER}
                        RUNTIME_OUTPUT_DIRECTORY ${SANDPROOF_FUZZ_OUTPUT})
endforeach()

target_link_libraries(fuzz-dialogue PRIVATE fuzz-world)
target_link_options(fuzz-dialogue PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
set_target_properties(fuzz-baseline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
