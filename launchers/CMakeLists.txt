# The launchers of the shipped targets: shell recipes, and the few programs and files that they use.

set(folder ${SANDPROOF_LIBEXEC}/launchers)
set(destination libexec/sandproof/launchers)

file(GLOB recipes CONFIGURE_DEPENDS recipes/*)
foreach(recipe ${recipes})
  get_filename_component(name ${recipe} NAME)
  configure_file(${recipe} ${folder}/${name} COPYONLY)
endforeach()
install(DIRECTORY recipes/ DESTINATION ${destination} USE_SOURCE_PERMISSIONS)

# The programs that put a language's engine behind a command.
file(GLOB hosts CONFIGURE_DEPENDS hosts/*)
foreach(host ${hosts})
  get_filename_component(name ${host} NAME)
  configure_file(${host} ${folder}/hosts/${name} COPYONLY)
endforeach()
install(DIRECTORY hosts DESTINATION ${destination})

add_executable(write-filter write_filter.c)
target_link_libraries(write-filter PRIVATE sandproof-broker-service)
set(filters ${folder}/seccomp.bpf ${folder}/seccomp.json ${folder}/seccomp.txt)
add_custom_command(OUTPUT ${filters} COMMAND write-filter ${filters} DEPENDS write-filter)
add_custom_target(launcher-filters ALL DEPENDS ${filters})
install(FILES ${filters} DESTINATION ${destination})

add_executable(oci-config oci_config.c)
target_link_libraries(oci-config PRIVATE sandproof-lib)

# These run where there is no C library.
add_executable(job-init job_init.c first_process.c)
add_executable(machine-init machine_init.c machine_limits.c first_process.c
               ${PROJECT_SOURCE_DIR}/lib/io.c ${PROJECT_SOURCE_DIR}/lib/buffer.c)
add_executable(with-filter with_filter.c)
add_dependencies(with-filter launcher-filters)
set_source_files_properties(with_filter.c PROPERTIES OBJECT_DEPENDS ${folder}/seccomp.bpf)
target_compile_definitions(with-filter PRIVATE FILTER_FILE="${folder}/seccomp.bpf")
add_executable(with-landlock with_landlock.c)
target_link_options(with-landlock PRIVATE -static -s)
target_link_options(with-filter PRIVATE -static -s)
target_link_options(job-init PRIVATE -static -s)
target_link_options(machine-init PRIVATE -static -s)

set(programs oci-config job-init machine-init with-filter with-landlock)
set_target_properties(${programs} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
install(TARGETS ${programs} DESTINATION ${destination})

# The twins of the service checks are built on the example.
file(GLOB example CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/http/*.*)
foreach(file ${example})
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${SANDPROOF_LIBEXEC}/example/${name} COPYONLY)
endforeach()
install(DIRECTORY ${SANDPROOF_LIBEXEC}/example DESTINATION libexec/sandproof USE_SOURCE_PERMISSIONS)
