# The C++ tests, the fuzzer and the benchmarks. The tests in tests/e2e drive the built program from Python.

find_package(GTest REQUIRED)
find_library(library_vterm NAMES libvterm.a vterm REQUIRED)

adze_sources(test_sources tests)
list(FILTER test_sources EXCLUDE REGEX "/tests/fuzz/libfuzzer/")
add_executable(adze_tests ${test_sources})
target_include_directories(adze_tests PRIVATE tests)
target_link_libraries(adze_tests PRIVATE adze_api adze_library GTest::gtest ${library_vterm})
target_precompile_headers(adze_tests PRIVATE ${adze_common_headers} <random> <gtest/gtest.h>)
# Optimising the tests themselves would cost more time than it saves.
target_compile_options(adze_tests PRIVATE -O0)
set_target_properties(adze_tests PROPERTIES UNITY_BUILD_MODE GROUP)

if(ADZE_FUZZ)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*_fuzz.cpp tests/fuzz/libfuzzer/*.cpp tests/support/scratch.cpp)
  add_executable(adze_fuzz ${fuzz_sources})
  target_include_directories(adze_fuzz PRIVATE tests)
  target_link_libraries(adze_fuzz PRIVATE adze_library)
  target_link_options(adze_fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(adze_fuzz PROPERTIES UNITY_BUILD_MODE GROUP)
  set_source_files_properties(tests/fuzz/libfuzzer/entry.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# bench/NAME.cpp becomes the program bench_NAME.
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_custom_target(benchmarks)
foreach(source IN LISTS bench_sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(bench_${name} PRIVATE adze_library)
  set_target_properties(bench_${name} PROPERTIES UNITY_BUILD OFF)
  add_dependencies(benchmarks bench_${name})
endforeach()

# For the linters. The tests build the examples against an installed copy.
foreach(name IN ITEMS own_tool no_shell)
  add_executable(example_${name} EXCLUDE_FROM_ALL examples/${name}.cpp)
  target_link_libraries(example_${name} PRIVATE adze_api)
  set_target_properties(example_${name} PROPERTIES UNITY_BUILD OFF)
endforeach()
add_library(static_only OBJECT EXCLUDE_FROM_ALL src/os/curl_linked.cpp)
target_link_libraries(static_only PRIVATE adze_library)
target_compile_definitions(static_only PRIVATE MBEDTLS_X509_TRUSTED_CERTIFICATE_CALLBACK)
set_target_properties(static_only PROPERTIES UNITY_BUILD OFF)
