# Shared by the scripts beside it: the checkout's root, Debian packages, and building.
# shellcheck shell=bash

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

log=$root/build/log

# quietly TITLE COMMAND...: shows one line, and keeps the command's output in the log. Its end is shown on a failure.
# stdin and stdout stay untouched, since they may be adze's.
quietly() {
  local title=$1 line
  shift
  mkdir -p "$root/build"
  printf '%s ...' "$title" >&2
  "$@" </dev/null 2>&1 | tee -a "$log" | while IFS= read -r line; do
    if [[ -t 2 && $line =~ ^\[[0-9]+/[0-9]+\] ]]; then printf '\r%s ... %s\033[K' "$title" "${BASH_REMATCH[0]}" >&2; fi
  done || {
    printf ' failed. The end of %s:\n' "$log" >&2
    tail -n 40 "$log" | cut -c 1-400 >&2
    return 1
  }
  echo " done" >&2
}

# install_packages GROUP...: installs what is missing of those groups of scripts/packages.txt.
install_packages() {
  local wanted missing=() package sudo=()
  command -v dpkg-query >/dev/null || return 0 # elsewhere, CMake names what it misses
  local groups=" $* "
  # Node.js often comes from elsewhere, and then Debian's packages conflict with it.
  if [[ $groups == *" test "* ]] && ! command -v npm >/dev/null; then groups+="node "; fi
  wanted=$(awk -v groups="$groups" 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' "$root/scripts/packages.txt")
  # shellcheck disable=SC2016,SC2086 # the format is dpkg's, and the list is to be split
  local installed && installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' $wanted 2>/dev/null || true)
  for package in $wanted; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || {
      echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    }
    echo "These packages are missing, and sudo will install them: ${missing[*]}" >&2
    sudo=(sudo)
  fi
  quietly "Installing ${#missing[@]} Debian packages" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    sh -c 'apt-get update && apt-get install -y --no-install-recommends "$@"' sh "${missing[@]}"
}

# configure PRESET [CMAKE OPTION...]
configure() {
  local preset=$1
  shift
  if [[ ! -e $root/build/$preset/build.ninja || $root/CMakePresets.json -nt $root/build/$preset/build.ninja ]] || (($#)); then
    cmake -S "$root" --preset "$preset" --log-level=WARNING "$@" </dev/null >/dev/null
  fi
}

# build PRESET TARGET...
build() {
  local preset=$1
  shift
  configure "$preset"
  quietly "Building $* ($preset)" cmake --build "$root/build/$preset" --parallel "$(nproc)" --target "$@"
}
