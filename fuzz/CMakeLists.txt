# A project of its own, since it needs clang and sanitizers: fuzz/run builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(sverify_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)

set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers})
add_link_options(${sanitizers})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../model/*.cpp ../formats/*.cpp)
add_library(readers STATIC ${sources} ../policies/policy_file.cpp)
target_include_directories(readers PUBLIC ..)
target_link_libraries(readers PUBLIC fmt::fmt yaml-cpp nlohmann_json::nlohmann_json
    simdjson::simdjson)

target_precompile_headers(readers PRIVATE <algorithm> <map> <memory> <optional> <set> <string>
                                          <unordered_map> <vector> <fmt/core.h>)

foreach(target conf scontrol queue accounting trace moab)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE readers)
endforeach()
