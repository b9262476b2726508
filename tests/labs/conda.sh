# shellcheck shell=bash
# Shared by the labs that take programs from conda-forge.

quietly() { # CMD...; shows its output only if it fails
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && exit 4; }
}

install_from_conda() { # PREFIX [OPTION...] PACKAGE...
  local prefix=$1
  shift
  [[ $(cat "$prefix/installed" 2>/dev/null) != "$*" ]] || return 0
  command -v micromamba >/dev/null || {
    echo "This lab takes packages from conda-forge. Put micromamba on PATH." >&2 && exit 4
  }
  quietly micromamba create -y -p "$prefix" -c conda-forge "$@"
  echo "$*" >"$prefix/installed"
}
