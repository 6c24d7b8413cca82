# Every unit/test_*.c is a libcheck program, and every e2e/test_*.py a unittest module.

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
find_program(SANDPROOF_PYTHON python3 HINTS /usr/bin REQUIRED)

set(test_environment SANDPROOF_BUILD=${PROJECT_BINARY_DIR} SANDPROOF_SOURCE=${PROJECT_SOURCE_DIR}
                     PYTHONDONTWRITEBYTECODE=1)
set(code_under_test sandproof-lib sandproof-runner sandproof-broker-service fuzz-support)

add_library(unit-main OBJECT unit/main.c)
target_link_libraries(unit-main PUBLIC PkgConfig::CHECK sandproof-lib)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "unit." name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit-main ${code_under_test})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 120 ENVIRONMENT "${test_environment}")
endforeach()

# Every seed and regression of every harness. With the unit tests, they run under the sanitizers.
file(GLOB harnesses CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/fuzz/harness/*.c)
foreach(source ${harnesses})
  get_filename_component(name ${source} NAME_WE)
  file(GLOB inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/corpora/fuzz/${name}/*/*)
  add_test(NAME replay.${name} COMMAND fuzz-${name} ${inputs})
  set_tests_properties(replay.${name} PROPERTIES LABELS unit TIMEOUT 120)
endforeach()

# A module chooses its label by its name. Three labels are for CI alone: test_guest_* need QEMU,
# test_quiet_* an idle machine, and test_slow_* time. The longest modules start first.
set(longest guest_engines slow_selftest slow_fuzz slow_fuzz_service guest_limits slow_services
            slow_broker_targets slow_real_launcher hostile_targets limits causes campaign fuzz
            accounting)
file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source ${e2e_tests})
  get_filename_component(module ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "e2e." name ${module})
  set(label e2e)
  if(module MATCHES "^test_(guest|quiet|slow)_")
    set(label ${CMAKE_MATCH_1})
  endif()
  add_test(NAME ${name} COMMAND ${SANDPROOF_PYTHON} -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 1200
                       ENVIRONMENT "${test_environment}")
endforeach()
# These go by the clock, so fewer others run beside them.
set_tests_properties(e2e.limits e2e.campaign e2e.guest_limits PROPERTIES PROCESSORS 2)
# These keep every core busy, so CI runs them apart from the other slow ones.
set_property(TEST e2e.slow_fuzz e2e.slow_fuzz_service e2e.slow_install e2e.slow_aarch64
                  e2e.guest_engines e2e.guest_broker APPEND PROPERTY LABELS heavy)
set(cost 1000)
foreach(name ${longest})
  math(EXPR cost "${cost} - 1")
  set_tests_properties(e2e.${name} PROPERTIES COST ${cost})
endforeach()

# The tests build them with each engine's compiler. Here they only get the warnings and the linters.
add_library(line-protocol OBJECT fuzz/line_protocol.c fuzz/one_fault.c)
