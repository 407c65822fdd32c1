# `cmake --install build`, and `cpack --config build/CPackConfig.cmake` for a .deb.
add_custom_command(
  TARGET sverify POST_BUILD
  COMMAND sverify --man-page > sverify.1
  COMMAND sverify --bash-completion > sverify.bash
  BYPRODUCTS sverify.1 sverify.bash)

install(TARGETS sverify)
install(FILES ${PROJECT_BINARY_DIR}/sverify.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/sverify.bash RENAME sverify
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The sverify project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "formal verifier for Slurm scheduling policy")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Proves that jobs cannot starve or be overtaken under a Slurm configuration,
or prints a job trace in which they do.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, iproute2, python3 (>= 3.10), python3-yaml")
# Only `replay` needs these. apt would install what is recommended, and start its services.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "slurmctld, slurmdbd, slurm-client, mariadb-server-core, mariadb-client-core")
include(CPack)
