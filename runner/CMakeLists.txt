pkg_check_modules(RUNNER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libmnl libmicrohttpd zlib libcurl
                  yaml-0.1)

file(GLOB sources CONFIGURE_DEPENDS */*.c)

function(embed name file)
  add_custom_command(OUTPUT ${name}.c DEPENDS ${file} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/${file}
            -DOUTPUT=${name}.c -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
endfunction()
embed(html_style report/page.css)
embed(html_script report/page.js)
embed(causes_text report/causes.json)
embed(libfuzzer_options fuzz/libfuzzer.options)
embed(sequence_scene sequence/scene.json)

add_library(sandproof-runner STATIC ${sources} html_style.c html_script.c causes_text.c
            libfuzzer_options.c sequence_scene.c)
target_link_libraries(sandproof-runner PUBLIC sandproof-lib sandproof-version
                      PkgConfig::RUNNER_LIBRARIES)

add_executable(sandproof main.c)
target_link_libraries(sandproof PRIVATE sandproof-runner)
set_target_properties(sandproof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SANDPROOF_BIN})

install(TARGETS sandproof DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpora/ DESTINATION share/sandproof USE_SOURCE_PERMISSIONS)
