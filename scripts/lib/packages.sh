# shellcheck shell=bash
# Installs what is missing from Debian's or Ubuntu's packages.

as_root() {
  if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

update_package_lists() {
  [[ -n ${package_lists_fresh:-} ]] || as_root apt-get update -qq >&2
  package_lists_fresh=1
}

# Each argument is a package, or "a|b|c": the first of those that the distribution has.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the like of: $*" >&2
    return
  fi
  local wanted choice choices missing=()
  for wanted in "$@"; do
    IFS='|' read -ra choices <<<"$wanted"
    for choice in "${choices[@]}"; do is_installed "$choice" && continue 2; done
    update_package_lists
    for choice in "${choices[@]}"; do
      if apt-cache policy "$choice" | grep 'Candidate: [0-9]' >/dev/null; then
        missing+=("$choice")
        continue 2
      fi
    done
    echo "This distribution has no package ${wanted//|/ or }. fabricgate needs Debian 12, Ubuntu 24.04 or newer." >&2
    return 4
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian 12's default Boost is too old, and its versioned packages conflict with each other.
boost_package() {
  local version choices=()
  for version in 1.83 1.81 1.88 1.90; do choices+=("libboost-$1$version-dev"); done
  (IFS='|' && echo "${choices[*]}")
}

install_build_packages() {
  install_packages g++ cmake ninja-build "$(boost_package program-options)" libyaml-cpp-dev libspdlog-dev libfmt-dev \
    nlohmann-json3-dev libibverbs-dev libfabric-dev zlib1g-dev libicu-dev libpugixml-dev libhwloc-dev libxxhash-dev
}

install_compiler() { # x86_64|aarch64
  command -v "$1-linux-gnu-g++" >/dev/null || install_packages "g++-${1/_/-}-linux-gnu"
}

# Takes one program out of a package whose installation would start a server.
extract_program() { # PACKAGE PROGRAM
  ! command -v "$2" >/dev/null || return 0
  update_package_lists
  local folder
  folder=$(mktemp -d)
  (cd "$folder" && apt-get download -qq "$1" >&2 && dpkg-deb -x "$1"_*.deb .)
  as_root install "$folder/usr/bin/$2" /usr/local/bin/
  rm -r "$folder"
}

# Some distributions ship promtool only in the prometheus package.
install_promtool() {
  if command -v promtool >/dev/null || ! command -v apt-get >/dev/null; then return; fi
  update_package_lists
  if apt-cache policy promtool | grep 'Candidate: [0-9]' >/dev/null; then
    install_packages promtool
  else
    extract_program prometheus promtool
  fi
}

install_packaging_packages() {
  install_packages dpkg-dev file patchelf
}

# Installs glibc 2.28 (the version in RHEL 8) for x86_64 and aarch64.
install_sysroots() { # FOLDER
  [[ ! -f $1/complete ]] || return 0
  echo "Installing glibc 2.28 from conda-forge in $1" >&2
  rm -rf "$1"
  micromamba create -q -y -p "$(realpath -m "$1")" --override-channels -c conda-forge --no-deps \
    sysroot_linux-64=2.28 sysroot_linux-aarch64=2.28 >&2
  touch "$1/complete"
}

install_test_packages() {
  install_packages zsh mandoc man-db
  install_promtool
  install_packages python3-jsonschema python3-markdown-it
  # Ubuntu has Chromium only as a snap. Without it, the browser tests say that they skipped.
  if grep -qx ID=debian /etc/os-release; then install_packages chromium chromium-driver fonts-liberation; fi
  install_packages 'catch2|libcatch2-dev' python3-pytest python3-yaml flake8 shellcheck clang-format-19 clang-tidy-19 jq \
    qemu-user-static time make pkgconf clang-19 libc++-19-dev libc++abi-19-dev skopeo umoci libamdhip64-dev
}
