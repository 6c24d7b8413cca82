# sandproof-twin: the broker's own libraries, with flaws linked around them. Every function that a
# file here defines as __wrap_NAME takes the place of NAME, for calls from other files.

file(GLOB sources CONFIGURE_DEPENDS *.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
add_executable(sandproof-twin ${sources})
target_link_libraries(sandproof-twin PRIVATE sandproof-broker-service)

foreach(source ${sources})
  file(READ ${source} text)
  string(REGEX MATCHALL "__wrap_[a-z0-9_]+" wrappers "${text}")
  list(TRANSFORM wrappers REPLACE "^__wrap_" "LINKER:--wrap=")
  target_link_options(sandproof-twin PRIVATE ${wrappers})
endforeach()

set_target_properties(sandproof-twin PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SANDPROOF_LIBEXEC})
install(TARGETS sandproof-twin DESTINATION libexec/sandproof)
