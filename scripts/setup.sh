# shellcheck shell=bash
# What the other scripts share. It leaves the current folder and standard output alone.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$root/build

program_packages=(g++ cmake ninja-build pkg-config libz3-dev libboost-program-options-dev
  libyaml-cpp-dev libdtl-dev libfmt-dev nlohmann-json3-dev libsimdjson-dev git diffutils)
test_packages=(catch2 python3 python3-yaml python3-jsonschema patch man-db dpkg-dev file)
lint_packages=(clang-format-16 clang-tidy-16 flake8 mypy python3-typeshed shellcheck eslint
  node-chalk node-js-yaml node-strip-ansi node-text-table) # eslint only recommends these
export program_packages test_packages lint_packages

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing. On other systems CMake names them.
need() {
  command -v apt-get >/dev/null || return 0
  local package installed missing=()
  installed=$(dpkg-query -W -f ' ${db:Status-Status}:${Package} ' "$@" 2>/dev/null) || true
  for package; do
    [[ $installed == *" installed:$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  {
    as_root apt-get -qq update || true # one unreachable source need not stop the rest
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends \
      -o DPkg::Lock::Timeout=300 install "${missing[@]}"
  } >&2 </dev/null
}

is_configured() {
  [[ -f $build/build.ninja || -f $build/Makefile ]]
}

configure() {
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" "$@" >/dev/null </dev/null
}
