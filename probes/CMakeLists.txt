# One static program, with a link for each probe: env_dump.c is run as env-dump.

file(GLOB probe_sources CONFIGURE_DEPENDS *.c)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_executable(probe ${probe_sources} ${support_sources} ${PROJECT_SOURCE_DIR}/lib/sha256.c
               ${PROJECT_SOURCE_DIR}/lib/base64.c ${PROJECT_SOURCE_DIR}/lib/buffer.c
               ${PROJECT_SOURCE_DIR}/lib/proxy_url.c ${PROJECT_SOURCE_DIR}/lib/secret_text.c)
target_compile_options(probe PRIVATE -ffunction-sections -fdata-sections -pthread)
target_link_options(probe PRIVATE -static -pthread -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SANDPROOF_LIBEXEC}/probes)
install(TARGETS probe DESTINATION libexec/sandproof/probes)

file(REMOVE_RECURSE ${CMAKE_CURRENT_BINARY_DIR}/links)
file(MAKE_DIRECTORY ${SANDPROOF_LIBEXEC}/probes ${CMAKE_CURRENT_BINARY_DIR}/links)
foreach(source ${probe_sources})
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE "_" "-" name ${name})
  file(CREATE_LINK probe ${SANDPROOF_LIBEXEC}/probes/${name} SYMBOLIC)
  file(CREATE_LINK probe ${CMAKE_CURRENT_BINARY_DIR}/links/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/ DESTINATION libexec/sandproof/probes)

include(${PROJECT_SOURCE_DIR}/cmake/PackedProbes.cmake)
