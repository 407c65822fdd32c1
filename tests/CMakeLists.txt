find_package(Catch2 2 REQUIRED)

# tests/LAYER/*.cpp is one program, linked against that layer and the readers.
foreach(layer model formats replay scheduler encoder policies verifier report cli)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(test_${layer} ${sources})
    target_include_directories(test_${layer} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(test_${layer} PRIVATE sverify_${layer} sverify_formats sverify_scheduler
                                                yaml-cpp Catch2::Catch2WithMain)
    add_test(NAME ${layer} COMMAND test_${layer} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

# tests/soundness/ checks verdicts on random sites: a few here, thousands when run by hand.
file(GLOB sources CONFIGURE_DEPENDS soundness/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(random_sites STATIC ${sources})
target_include_directories(random_sites PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(random_sites PUBLIC sverify_verifier)
target_link_libraries(test_verifier PRIVATE random_sites)
add_executable(soundness soundness/main.cpp)
target_link_libraries(soundness PRIVATE random_sites Boost::program_options)
add_test(NAME soundness COMMAND soundness --sites 30)
add_test(NAME soundness_moab COMMAND soundness --family moab --sites 20)

# tests/commands/test_*.py drive the built program as a user does.
file(GLOB scripts CONFIGURE_DEPENDS commands/test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B ${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SVERIFY=${PROJECT_BINARY_DIR}/sverify)
endforeach()

# fuzz/ builds itself; this only tells the linter how its sources compile.
file(GLOB fuzz_targets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/fuzz/*.cpp)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzz_targets})
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PRIVATE fmt::fmt)
