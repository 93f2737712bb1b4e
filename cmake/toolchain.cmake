# Warnings, and what makes builds and the program's start quick.

add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Wimplicit-fallthrough)
# Designated initializers leave members out on purpose.
add_compile_options(-Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these wrongly inside std::string and std::optional once it optimises.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # See src/base/mutex.hpp.
  add_compile_options(-Wthread-safety -Werror=thread-safety)
endif()
if(ADZE_WERROR)
  add_compile_options(-Werror)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT ADZE_STATIC)
  # These settings let ccache work with precompiled headers, and share results between checkouts.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 CCACHE_INODECACHE=1
      CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "${CCACHE}")
endif()

find_program(MOLD mold)
if(MOLD AND NOT ADZE_STATIC)
  add_link_options(-fuse-ld=mold)
endif()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_compile_definitions(ADZE_SANITIZED)
elseif(ADZE_STATIC)
  # Zig brings back the function std::unexpected, which hides the class of that name.
  add_compile_options(-U_LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS)
  # Most of a run's memory, and much of its start, is the program's own pages.
  add_compile_options(-Os)
  # musl gives a thread 128 KiB of stack unless the program asks for more.
  add_link_options(-static -Wl,-z,stack-size=8388608)
else()
  # Each shared library costs start-up time; libstdc++ alone takes a millisecond.
  add_link_options(-static-libstdc++ -static-libgcc)
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  add_compile_options(-ffunction-sections -fdata-sections)
  add_link_options(-Wl,--gc-sections)
endif()

set(adze_common_headers
    <algorithm> <array> <atomic> <chrono> <condition_variable> <deque> <expected> <filesystem> <functional> <map>
    <memory> <mutex> <optional> <set> <span> <stop_token> <string> <thread> <unordered_map> <unordered_set> <variant>
    <vector> <fmt/core.h> <nlohmann/json.hpp> <base/mutex.hpp> <base/text.hpp> <core/extension.hpp>)
