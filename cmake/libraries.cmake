# The libraries are linked statically, for a quick start. Only the static program has libcurl inside; the others load
# the system's on first use.

find_package(Threads REQUIRED)
add_library(adze_dependencies INTERFACE)

set(names re2 utf8proc xxhash stb webp cmark-gfm-extensions cmark-gfm gumbo sqlite3 yaml-cpp md)
if(ADZE_STATIC)
  # musl's own allocator has one lock for all threads, and makes the start and each step a sixth slower.
  list(APPEND names mimalloc curl nghttp2 idn2 mbedtls z)
  target_include_directories(adze_dependencies SYSTEM INTERFACE "$<BUILD_INTERFACE:${CMAKE_FIND_ROOT_PATH}/include>")
endif()
foreach(name IN LISTS names)
  find_library(library_${name} NAMES lib${name}.a ${name} REQUIRED)
  target_link_libraries(adze_dependencies INTERFACE ${library_${name}})
endforeach()
target_link_libraries(adze_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# The packages of those archives, for programs that link adze::adze.
set(adze_library_packages
    libre2-dev libutf8proc-dev libxxhash-dev libstb-dev libwebp-dev libcmark-gfm-extensions-dev libcmark-gfm-dev
    libgumbo-dev libsqlite3-dev libyaml-cpp-dev libmd-dev)
