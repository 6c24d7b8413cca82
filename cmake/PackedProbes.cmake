# probe.gz, the copy of the probes that packs carry. With glibc it is too large for a pack, so it is
# built with musl. Without musl there are no packs.

function(sandproof_build_with_musl program)
  # musl comes without the kernel's headers, and must not see glibc's beside them.
  set(kernel ${CMAKE_CURRENT_BINARY_DIR}/musl/include)
  file(MAKE_DIRECTORY ${kernel})
  foreach(folder linux asm asm-generic)
    find_path(SANDPROOF_HEADERS_${folder} ${folder}/types.h REQUIRED)
    file(CREATE_LINK ${SANDPROOF_HEADERS_${folder}}/${folder} ${kernel}/${folder} SYMBOLIC)
  endforeach()

  set(objects)
  foreach(source ${ARGN})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    string(MAKE_C_IDENTIFIER ${name} name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/musl/${name}.o)
    add_custom_command(
      OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
      COMMAND ${SANDPROOF_MUSL_GCC} -std=c11 -Os -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR}
              -isystem ${kernel} -ffunction-sections -fdata-sections -fno-pie
              -fno-asynchronous-unwind-tables -Werror=implicit-function-declaration
              -MD -MF ${object}.d -c ${source} -o ${object}
      COMMENT "Building ${name} with musl" VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(
    OUTPUT ${program} DEPENDS ${objects}
    COMMAND ${SANDPROOF_MUSL_GCC} -static -s -Wl,--gc-sections ${objects} -o ${program}
    COMMENT "Linking the probes with musl" VERBATIM)
endfunction()

find_program(SANDPROOF_MUSL_GCC musl-gcc)
if(NOT SANDPROOF_MUSL_GCC OR CMAKE_CROSSCOMPILING)
  message(STATUS "Packs and script targets are off: they need musl-gcc (apt install musl-tools)")
  return()
endif()

set(packed ${CMAKE_CURRENT_BINARY_DIR}/musl/probe)
sandproof_build_with_musl(${packed} ${probe_sources} ${support_sources})
add_custom_command(OUTPUT ${SANDPROOF_LIBEXEC}/probe.gz DEPENDS ${packed}
                   COMMAND gzip -9 -n -c ${packed} > ${SANDPROOF_LIBEXEC}/probe.gz
                   COMMENT "Compressing the probes for packs" VERBATIM)
add_custom_target(packed-probes ALL DEPENDS ${SANDPROOF_LIBEXEC}/probe.gz)
install(FILES ${SANDPROOF_LIBEXEC}/probe.gz DESTINATION libexec/sandproof)
