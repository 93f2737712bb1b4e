#!/usr/bin/env bash
# Fetches what release/sources.txt lists into FOLDER/PACKAGE, and gathers the licences in FOLDER/licences.
# apt checks each download against Debian's signature. It gets lists of its own, so this needs no root.
#
#   release/fetch.sh FOLDER
set -euo pipefail
list=$(grep -v '^#' "$(dirname "$0")/sources.txt")
rm -rf "$1"
mkdir -p "$1"/{apt/lists/partial,licences}
cd "$1"

# The system's own mirror.
# shellcheck disable=SC2016 # the format is apt's
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' | awk '$2 == "bookworm" && /debian\/? / && !found++ { print $1 }')
: "${mirror:?This needs the package sources of Debian 12}"
key="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
printf "%s $key $mirror %s main\n" deb bookworm deb-src bookworm deb trixie deb-src trixie >apt/sources.list
own=(-o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$PWD/apt/lists"
  -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
apt-get "${own[@]}" update

while read -r suite package wanted kind; do
  version=$(apt-cache "${own[@]}" madison "$package" |
    awk -v suite=" $suite/" -v wanted="$wanted" 'index($0, suite) && index($3, wanted) == 1 { print $3 }' | sort -V | tail -n 1)
  : "${version:?Debian $suite no longer has $package $wanted}"
  mkdir "$package" download
  (
    cd download
    case $kind in
      source)
        apt-get "${own[@]}" source --only-source --download-only "$package=$version"
        rmdir "../$package"
        dpkg-source -x ./*.dsc "../$package"
        licence=debian/copyright
        ;;
      upstream)
        apt-get "${own[@]}" source --only-source --download-only --tar-only "$package=$version"
        tar -xf ./*.orig.tar.* -C "../$package" --strip-components=1
        licence=doc/COPYING
        ;;
      headers | tool)
        apt-get "${own[@]}" download "$package=$version"
        dpkg-deb --extract ./*.deb "../$package"
        licence=usr/share/doc/$package/copyright
        ;;
    esac
    [[ $kind == tool ]] || { echo "$package $version" && echo && cat "../$package/$licence"; } >"../licences/${package%-dev}"
  ) </dev/null
  rm -r download
done <<<"$list"
# Debian's notes point to these for the full texts.
cp /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-3} licences

# mbedTLS 3.6.6 offers RSA-PSS, and then refuses a server that takes it up under TLS 1.2. tests/e2e/test_tls.py has the case.
sed -i 's/if (!mbedtls_ssl_sig_alg_is_supported(ssl, sig_alg))/if (*pk_alg != MBEDTLS_PK_RSASSA_PSS \&\& !mbedtls_ssl_sig_alg_is_supported(ssl, sig_alg))/' \
  mbedtls/library/ssl_tls12_client.c
# curl 8.14 signs an encoded plus in a query as a space, and S3's tokens for the next page hold some.
sed -i "s/else if(this_char == '+')/else if(0)/" curl/lib/http_aws_sigv4.c
# Debian leaves RE2's generated tables out.
make -C re2 REBUILD_TABLES=1 re2/{perl_groups,unicode_casefold,unicode_groups}.cc
# SQLite's makers build it from one generated file.
(cd sqlite3 && ./configure --disable-tcl && make sqlite3.c)
