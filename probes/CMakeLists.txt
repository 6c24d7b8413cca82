# One static program, with a link for each probe: env_dump.c is run as env-dump.

file(GLOB probe_sources CONFIGURE_DEPENDS *.c)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(APPEND support_sources ../lib/sha256.c ../lib/base64.c ../lib/buffer.c ../lib/proxy_url.c
     ../lib/secret_text.c)
list(TRANSFORM support_sources REPLACE "^\\.\\." ${PROJECT_SOURCE_DIR})

# With its headers, this is all that a probe needs to be built without the checkout.
add_library(sandproof-probe STATIC ${support_sources})
target_compile_options(sandproof-probe PUBLIC -ffunction-sections -fdata-sections -pthread)
install(TARGETS sandproof-probe DESTINATION lib)
install(FILES probe.h DESTINATION include/sandproof/probes)
install(DIRECTORY support DESTINATION include/sandproof/probes FILES_MATCHING PATTERN *.h)
install(FILES ../lib/base.h ../lib/buffer.h ../lib/probe_format.h ../lib/proxy_url.h ../lib/sha256.h
        DESTINATION include/sandproof/lib)

add_executable(probe ${probe_sources})
target_link_libraries(probe PRIVATE sandproof-probe)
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
