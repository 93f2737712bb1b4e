cmake_minimum_required(VERSION 3.25)
project(adze VERSION 0.1.0 DESCRIPTION "A coding agent for the terminal" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(ADZE_TESTS "Define the tests and benchmarks" OFF)
option(ADZE_WERROR "Treat warnings as errors" OFF)
option(ADZE_STATIC "Link everything in, as scripts/release does" OFF)
option(ADZE_FUZZ "Define the libFuzzer program; needs clang" OFF)

include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)
include(cmake/sources.cmake)

adze_sources(library_sources src)
list(FILTER library_sources EXCLUDE REGEX "/src/(main|hosts/library/library)\\.cpp$")
if(ADZE_STATIC)
  list(FILTER library_sources EXCLUDE REGEX "/src/os/curl_loaded\\.cpp$")
else()
  list(FILTER library_sources EXCLUDE REGEX "/src/os/curl_linked\\.cpp$")
endif()
adze_embed(embedded_source)
add_library(adze_library STATIC ${library_sources} ${embedded_source})
target_include_directories(adze_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_definitions(adze_library PUBLIC ADZE_VERSION="${PROJECT_VERSION}")
target_link_libraries(adze_library PUBLIC adze_dependencies)
target_precompile_headers(adze_library PRIVATE ${adze_common_headers})
set_target_properties(adze_library PROPERTIES UNITY_BUILD_MODE GROUP OUTPUT_NAME adze_runtime EXPORT_NAME runtime)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # dtl 1.20 has an ill-formed member that nobody calls, which clang 19 refuses unless it never looks at it.
  set_source_files_properties(src/workspace/diff.cpp PROPERTIES COMPILE_OPTIONS
    "-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20" SKIP_PRECOMPILE_HEADERS ON)
endif()

add_executable(adze src/main.cpp)
target_link_libraries(adze PRIVATE adze_library)
set_target_properties(adze PROPERTIES UNITY_BUILD OFF)
if(ADZE_STATIC)
  include(cmake/static.cmake)
endif()

# The public library: include/adze, over the runtime.
add_library(adze_api STATIC src/hosts/library/library.cpp)
target_include_directories(adze_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(adze_api PUBLIC cxx_std_23)
target_link_libraries(adze_api PRIVATE adze_library)
set_target_properties(adze_api PROPERTIES UNITY_BUILD OFF OUTPUT_NAME adze EXPORT_NAME adze)

include(cmake/install.cmake)

if(ADZE_TESTS)
  include(cmake/tests.cmake)
endif()
