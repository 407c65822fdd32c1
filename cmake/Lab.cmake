# The driver behind `sverify replay`. build/lab is laid out as the installed copy is.
set(lab_source ${PROJECT_SOURCE_DIR}/replay/lab)
set(lab_build ${PROJECT_BINARY_DIR}/lab)

file(GLOB lab_scripts CONFIGURE_DEPENDS RELATIVE ${lab_source} ${lab_source}/slurm-lab
     ${lab_source}/slurmlab/*.py)
foreach(script ${lab_scripts})
  configure_file(${lab_source}/${script} ${lab_build}/${script} COPYONLY)
endforeach()

foreach(library vclock conductor)
  add_library(${library} MODULE ${lab_source}/${library}.c)
  set_target_properties(${library} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${lab_build})
  target_compile_options(${library} PRIVATE -O2)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(sverify ${library})
endforeach()

file(RELATIVE_PATH lab_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/sverify)
target_compile_definitions(sverify_replay PRIVATE SVERIFY_INSTALLED_LAB="${lab_from_program}")
install(DIRECTORY ${lab_build}/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/sverify
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
