#!/bin/bash
# A real PyTorch job of 4 ranks over Gloo, with a planted fault, and with no network but loopback. Needs root.
#   pytorch-lab.sh install
#   pytorch-lab.sh ranks FAULT DIR      start the ranks one by one; DIR gets their logs and their dumps
#   pytorch-lab.sh torchrun FAULT DIR   start them with torchrun, which ends all when one fails
# pytorch/job.py lists the faults.
set -euo pipefail
SELF=$(readlink -f "$0")
HERE=$(dirname "$SELF")
PYTORCH_LAB_ENV=${PYTORCH_LAB_ENV:-${TMPDIR:-/tmp}/fabricgate-lab/pytorch-env}
# shellcheck source=scripts/lib/packages.sh
source "$HERE/../../scripts/lib/packages.sh"
# shellcheck source=tests/labs/conda.sh
source "$HERE/conda.sh"

_inside() { # ranks|torchrun FAULT DIR; the kernel ends all that is left when this ends
  local python=$PYTORCH_LAB_ENV/bin/python job=("$HERE/pytorch/job.py" gloo "$2" "$3")
  ip link set lo up
  export GLOO_SOCKET_IFNAME=lo MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 TORCH_FR_BUFFER_SIZE=2000
  mkdir -p "$3/logs"
  if [[ $1 == torchrun ]]; then
    "$python" -m torch.distributed.run --nproc-per-node 4 "${job[@]}" >"$3/logs/job.log" 2>&1 &
  else
    for rank in 0 1 2 3; do
      RANK=$rank WORLD_SIZE=4 "$python" "${job[@]}" >"$3/logs/rank$rank.log" 2>&1 &
    done
  fi
  wait
}

command=${1:-}
case $command in
install)
  install_packages iproute2
  install_from_conda "$PYTORCH_LAB_ENV" pytorch-cpu=2.14.1
  ;;
ranks | torchrun)
  "$SELF" install </dev/null
  exec unshare --net --pid --fork --kill-child --mount-proc "$SELF" _inside "$@"
  ;;
_inside) shift && _inside "$@" ;;
*) sed -n 2,6p "$SELF" && exit 4 ;;
esac
