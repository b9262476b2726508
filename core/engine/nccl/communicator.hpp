#pragma once

#include <cuda.h>
#include <nccl.h>

#include <string>

#include "engine/nccl/watchdog.hpp"

namespace fabricgate {

// One rank's NCCL communicator. It passes NCCL no versioned struct, so the header's version does not matter.
class Communicator {
 public:
  // Throws library.missing. The other members throw nccl.init, nccl.error or rank.peer-lost.
  Communicator();

  // As in "NCCL 2.28.9".
  std::string version() const;

  // The text that every rank gives to `join`.
  std::string new_id() const;
  void join(const std::string& id, int rank, int ranks, const Pulse& pulse);

  // Only queues the operation.
  void sum_floats(CUdeviceptr input, CUdeviceptr output, std::uint64_t bytes, CUstream stream,
                  const Pulse& pulse) const;
  void throw_if_failed() const;

  void destroy();
  // Does nothing unless joined.
  void abort();

 private:
  ncclResult_t state() const;
  ncclResult_t settled(ncclResult_t result, const Pulse& pulse) const;
  void check(ncclResult_t result, const char* call) const;

  decltype(&ncclGetVersion) get_version_;
  decltype(&ncclGetUniqueId) get_unique_id_;
  decltype(&ncclCommInitRank) init_rank_;
  decltype(&ncclAllReduce) all_reduce_;
  decltype(&ncclCommGetAsyncError) async_error_;
  decltype(&ncclCommDestroy) destroy_;
  decltype(&ncclCommAbort) abort_;
  decltype(&ncclGetErrorString) error_string_;
  decltype(&ncclGetLastError) last_error_;
  ncclComm_t handle_ = nullptr;
  bool joined_ = false;
};

}  // namespace fabricgate
