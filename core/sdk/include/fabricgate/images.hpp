#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate {

// NVIDIA's image, with NCCL, rdma-core and nccl-tests. It suits any fabric that needs no vendor's plugin.
inline Image ngc_image() {
  return {.reference = "nvcr.io/nvidia/pytorch:26.01-py3",
          .mpirun = "/usr/local/mpi/bin/mpirun",
          .benchmark = "/usr/local/bin/all_reduce_perf_mpi"};
}

}  // namespace fabricgate
