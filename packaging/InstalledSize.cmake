# CPack counts each link to the probe as a copy of it. This gives the package its true size.

foreach(package ${CPACK_PACKAGE_FILES})
  set(tree ${package}.tree)
  file(REMOVE_RECURSE ${tree})
  execute_process(COMMAND dpkg-deb --raw-extract ${package} ${tree} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND du --summarize --apparent-size -k --exclude=DEBIAN .
                  WORKING_DIRECTORY ${tree} OUTPUT_VARIABLE usage COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[0-9]+" size_kb ${usage})
  file(READ ${tree}/DEBIAN/control control)
  string(REGEX REPLACE "\nInstalled-Size: [0-9]+" "\nInstalled-Size: ${size_kb}" control "${control}")
  file(WRITE ${tree}/DEBIAN/control "${control}")
  file(CHMOD ${tree} ${tree}/DEBIAN PERMISSIONS ${CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
  execute_process(COMMAND dpkg-deb --root-owner-group -Zgzip --build ${tree} ${package}
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE_RECURSE ${tree})
endforeach()
