#!/bin/bash
# The real NCCL on emulated GPUs and NICs, for staged nodes, with no network but loopback. Needs root and x86-64.
#   nccl-lab.sh install
#   nccl-lab.sh exec CMD...       run CMD in the lab, in the current folder; it installs first
# For example: nccl-lab.sh exec build/bin/fabricgate run --stage gpu01=DIR --stage gpu02=DIR. See nccl/README.md.
set -euo pipefail
SELF=$(readlink -f "$0")
HERE=$(dirname "$SELF")
NCCL_LAB_ENV=${NCCL_LAB_ENV:-${TMPDIR:-/tmp}/fabricgate-lab/nccl-env}
EMULATORS=$HERE/../../build/nccl-lab
# shellcheck source=scripts/lib/packages.sh
source "$HERE/../../scripts/lib/packages.sh"
# shellcheck source=tests/labs/conda.sh
source "$HERE/conda.sh"

build_emulators() {
  if ! grep -qsxF "NCCL_ENV:PATH=$NCCL_LAB_ENV" "$EMULATORS/CMakeCache.txt" || [[ ! -f $EMULATORS/build.ninja ]]; then
    quietly cmake -S "$HERE/nccl" -B "$EMULATORS" -G Ninja -DNCCL_ENV:PATH="$NCCL_LAB_ENV"
  fi
  quietly cmake --build "$EMULATORS" --parallel "$(nproc)"
}

install() (
  [[ $(uname -m) == x86_64 ]] || { echo "This lab's build of NCCL runs only on x86-64." >&2 && exit 4; }
  mkdir -p "$(dirname "$NCCL_LAB_ENV")"
  exec 9>"$NCCL_LAB_ENV.lock"
  flock 9
  install_packages iproute2 g++ cmake ninja-build libibverbs-dev
  # Later packages of NCCL link the CUDA runtime statically. conda-forge's CUDA headers start at version 12.
  install_from_conda "$NCCL_LAB_ENV/nccl" --no-deps nccl=2.14.3.1=h0800d71_0
  install_from_conda "$NCCL_LAB_ENV/cuda" --no-deps \
    {cuda-cudart-dev_linux-64,cuda-crt-dev_linux-64,cuda-nvml-dev}=12.2.140
  build_emulators
)

_inside() { # PID 1 of the lab; the kernel ends all that CMD left behind when this ends
  ip link set lo up
  mount -t tmpfs tmpfs /dev/shm
  LD_LIBRARY_PATH=$EMULATORS/lib LD_PRELOAD=libhost.so.1 "$@"
}

command=${1:-}
shift || true
case $command in
install | _inside) "$command" "$@" ;;
exec)
  install </dev/null
  exec unshare --net --mount --pid --fork --kill-child --mount-proc "$SELF" _inside "$@"
  ;;
*) sed -n 2,5p "$SELF" && exit 4 ;;
esac
