# The launchers of the shipped targets: shell recipes, and the few programs and files that they use.

set(folder ${SANDPROOF_LIBEXEC}/launchers)
set(destination libexec/sandproof/launchers)

file(GLOB recipes CONFIGURE_DEPENDS recipes/*)
foreach(recipe ${recipes})
  get_filename_component(name ${recipe} NAME)
  configure_file(${recipe} ${folder}/${name} COPYONLY)
endforeach()
install(DIRECTORY recipes/ DESTINATION ${destination} USE_SOURCE_PERMISSIONS)

add_executable(write-filter write_filter.c)
target_link_libraries(write-filter PRIVATE sandproof-broker-service)
set(filters ${folder}/seccomp.bpf ${folder}/seccomp.json)
add_custom_command(OUTPUT ${filters} COMMAND write-filter ${filters} DEPENDS write-filter)
add_custom_target(launcher-filters ALL DEPENDS ${filters})
install(FILES ${filters} DESTINATION ${destination})
