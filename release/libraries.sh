#!/usr/bin/env bash
# Builds the fetched libraries for one processor into PREFIX, with the compilers in PREFIX/bin.
# Each library is built once; remove PREFIX to start anew.
#
#   release/libraries.sh SOURCES PREFIX PROCESSOR
set -euo pipefail
sources=$1 prefix=$2 processor=$3
export CC=$prefix/bin/cc CXX=$prefix/bin/c++ AR=$prefix/bin/ar RANLIB=$prefix/bin/ranlib
export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
mkdir -p "$prefix"/{include,lib,work}

# compile NAME [FLAG...] -- FILE...: for a library whose own build would do no more than this.
compile() {
  local name=$1 flags=()
  shift
  while [[ $1 != -- ]]; do flags+=("$1") && shift; done
  shift
  printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" "$CC" -c -w -DNDEBUG "${flags[@]}"
  "$AR" rcs "$prefix/lib/lib$name.a" ./*.o
}

with_cmake() {
  cmake -G Ninja -S "$source" -B . --toolchain "$prefix/toolchain.cmake" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="-w -DNDEBUG" -DCMAKE_CXX_FLAGS="-w -DNDEBUG" \
    -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@"
  cmake --build . --parallel "$(nproc)" --target install
}

# with_configure "FOLDER..." OPTION...: builds only those folders. The generated files are taken as they come.
with_configure() {
  "$source/configure" --host="$processor-linux-musl" --prefix="$prefix" --disable-shared CFLAGS=-w "${@:2}"
  for folder in $1; do make -j "$(nproc)" -C "$folder" install AUTOMAKE=: ACLOCAL=: AUTOCONF=: AUTOHEADER=:; done
}

build_library() {
  case $1 in
    *-dev) cp -r "$source/usr/include" "$prefix" ;;
    re2) with_cmake -DRE2_BUILD_TESTING=OFF ;;
    utf8proc) with_cmake ;;
    yaml-cpp) with_cmake -DYAML_CPP_BUILD_{TESTS,TOOLS,CONTRIB}=OFF -DCMAKE_UNITY_BUILD=ON ;;
    cmark-gfm) with_cmake -DCMARK_{TESTS,SHARED}=OFF ;;
    nghttp2) with_cmake -DENABLE_LIB_ONLY=ON -DBUILD_STATIC_LIBS=ON -DENABLE_DOC=OFF ;;
    libmd) with_configure "include src" ;;
    libidn2) with_configure "gl unistring lib" --disable-{doc,nls} --with-included-libunistring ;;
    xxhash)
      compile xxhash -- "$source/xxhash.c"
      cp "$source/xxhash.h" "$prefix/include"
      ;;
    libstb)
      mkdir -p "$prefix/include/stb"
      cp "$source"/stb_image{,_resize,_write}.h "$prefix/include/stb"
      for name in stb_image{,_resize,_write}; do cp "$source/$name.h" "$name.c"; done
      compile stb -DSTB_IMAGE{,_RESIZE,_WRITE}_IMPLEMENTATION -- ./*.c
      ;;
    libwebp)
      with_cmake -DWEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,GIF2WEBP,IMG2WEBP,VWEBP,WEBPINFO,LIBWEBPMUX,WEBPMUX,EXTRAS}=OFF
      ;;
    gumbo-parser)
      compile gumbo -- "$source"/src/*.c
      cp "$source"/src/{gumbo,tag_enum}.h "$prefix/include"
      ;;
    sqlite3)
      compile sqlite3 -DSQLITE_{ENABLE_FTS5,ENABLE_MATH_FUNCTIONS,SECURE_DELETE,OMIT_LOAD_EXTENSION} -DHAVE_{USLEEP,FDATASYNC} \
        -- "$source/sqlite3.c"
      cp "$source/sqlite3.h" "$prefix/include"
      ;;
    mimalloc)
      # As C++, so that `new` throws. Memory is committed only as it is needed, since `ulimit -d` counts that.
      CC=$CXX compile mimalloc -x c++ -I"$source/include" -DMI_{MALLOC_OVERRIDE,LIBC_MUSL,STATIC_LIB} \
        -DMI_DEFAULT_ARENA_EAGER_COMMIT=0 -ftls-model=local-exec -Wno-date-time -- "$source/src/static.c"
      ;;
    zlib)
      compile z -DHAVE_UNISTD_H -- "$source"/*.c
      cp "$source"/{zlib,zconf}.h "$prefix/include"
      ;;
    mbedtls)
      local everest=$source/3rdparty/everest
      cp -r "$source"/include/{mbedtls,psa} "$everest/include/everest" "$prefix/include"
      # TLS 1.3 keeps its keys in one store for all threads. Everest is a quicker X25519, and the callback is for
      # src/os/curl_linked.cpp.
      printf '#define MBEDTLS_%s\n' THREADING_{C,PTHREAD} ECDH_VARIANT_EVEREST_ENABLED X509_TRUSTED_CERTIFICATE_CALLBACK \
        >>"$prefix/include/mbedtls/mbedtls_config.h"
      compile mbedtls -I"$prefix"/include{,/everest,/everest/kremlib} -I"$source/library" \
        -- "$source"/library/*.c "$everest"/library/{everest,x25519,Hacl_Curve25519_joined}.c
;;
    curl)
      with_cmake -DHTTP_ONLY=ON -DCURL_USE_MBEDTLS=ON -DMBED{TLS,X509,CRYPTO}_LIBRARY="$prefix/lib/libmbedtls.a" \
        -DMBEDTLS_INCLUDE_DIR="$prefix/include" -DCURL_CA_{BUNDLE,PATH}=none -DUSE_{NGHTTP2,LIBIDN2}=ON \
        -DCURL_{USE_PKGCONFIG,USE_LIBPSL,USE_LIBSSH2,BROTLI,ZSTD}=OFF -DCURL_ZLIB=ON -DCMAKE_UNITY_BUILD=ON \
        -DCMAKE_UNITY_BUILD_BATCH_SIZE=50 -DBUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS}=OFF -DENABLE_CURL_MANUAL=OFF \
        -DCURL_DISABLE_{ALTSVC,COOKIES,DOH,HSTS,NETRC,NTLM,KERBEROS_AUTH,NEGOTIATE_AUTH,FORM_API,WEBSOCKETS}=ON
      ;;
    *) echo "There is no recipe for $1." && return 1 ;;
  esac
}

# curl comes last, since it looks for the others.
for package in $(awk '!/^#/ && $4 != "tool" && $2 != "curl" { print $2 }' "$(dirname "$0")/sources.txt") curl; do
  work=$prefix/work/$package source=$sources/$package
  [[ -e $work/done ]] && continue
  rm -rf "$work"
  mkdir "$work"
  cd "$work"
  build_library "$package"
  touch "done"
done
