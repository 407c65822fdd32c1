add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# The new warnings of a newer compiler than Debian 12's must not stop an installation.
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Werror)
endif()
add_link_options(LINKER:--gc-sections)

# One static library per folder. Its headers are reached through a private include root, so a
# header of a layer that is not in USES is not found. HOT layers are where run time goes.
function(sverify_layer name)
  cmake_parse_arguments(LAYER "HOT" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM LAYER_USES PREPEND sverify_)

  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${root}/${name} SYMBOLIC)
  if(NOT sources)
    file(CONFIGURE OUTPUT ${root}/empty.cpp CONTENT "")
    set(sources ${root}/empty.cpp)
  endif()

  add_library(sverify_${name} STATIC ${sources})
  target_include_directories(sverify_${name} PUBLIC ${root})
  target_link_libraries(sverify_${name} PUBLIC ${LAYER_USES} fmt::fmt PRIVATE ${LAYER_LIBRARIES})
  if(NOT CMAKE_BUILD_TYPE)
    target_compile_options(sverify_${name} PRIVATE $<IF:$<BOOL:${LAYER_HOT}>,-O2,-Og>)
  endif()
endfunction()
