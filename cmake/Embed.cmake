# Compiles files into the program, so that it works from any folder (report/embedded.h).
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(sverify_embed target)
    file(GLOB_RECURSE files RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${ARGN})
    list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
    set(output ${PROJECT_BINARY_DIR}/embedded_files.cpp)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

set(entries "")
foreach(path ${FILES})
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${path}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"report/embedded.h\"
const sverify::EmbeddedFiles& sverify::embedded_files() {
  static const EmbeddedFiles files{\n${entries}  };
  return files;
}
")
