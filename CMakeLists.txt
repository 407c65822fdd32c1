cmake_minimum_required(VERSION 3.25)
project(sverify VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(SVERIFY_TESTS "Build the tests and benchmarks" ON)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)

# A layer sees only the headers of the layers that it names here.
sverify_layer(model HOT)
sverify_layer(formats HOT USES model LIBRARIES yaml-cpp nlohmann_json::nlohmann_json
    simdjson::simdjson)
sverify_layer(replay USES formats LIBRARIES nlohmann_json::nlohmann_json)
sverify_layer(scheduler HOT USES model)
# A third of a long simulation is spent on sets of nodes. Every x86-64 since 2008 counts bits.
set_source_files_properties(scheduler/bits.cpp PROPERTIES COMPILE_OPTIONS
                            "-O3;$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mpopcnt>")
sverify_layer(encoder USES model LIBRARIES z3::libz3)
sverify_layer(policies USES encoder scheduler formats LIBRARIES yaml-cpp)
sverify_layer(verifier USES policies replay LIBRARIES Threads::Threads)
# These go through every node and job of a live cluster.
set_source_files_properties(verifier/live/room.cpp report/live/fit_text.cpp report/live/json.cpp
                            PROPERTIES COMPILE_OPTIONS -O2)
sverify_layer(report USES verifier LIBRARIES nlohmann_json::nlohmann_json)
sverify_layer(cli USES report LIBRARIES Boost::program_options)
sverify_embed(sverify_report docs/explain/*.md docs/rules/*.md docs/teaching.md examples/*
              report/page/*)
set_source_files_properties(report/sarif.cpp PROPERTIES COMPILE_DEFINITIONS
                            SVERIFY_VERSION="${PROJECT_VERSION}")

add_executable(sverify cli/main.cpp)
target_link_libraries(sverify PRIVATE sverify_cli)
target_compile_definitions(sverify PRIVATE SVERIFY_VERSION="${PROJECT_VERSION}")

include(GNUInstallDirs)
include(cmake/Lab.cmake)
include(cmake/Package.cmake)

if(SVERIFY_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_executable(random_jobs bench/random_jobs.cpp)
  target_link_libraries(random_jobs PRIVATE sverify_policies)
endif()
