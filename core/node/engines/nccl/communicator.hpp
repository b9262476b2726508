#pragma once

#include <string>

#include "node/engines/nccl/watchdog.hpp"
#include "node/nvidia/nccl.hpp"

namespace fabricgate::node {

// One rank's NCCL communicator. All calls must come from one thread that outlives the communicator: up to NCCL 2.26, a
// non-blocking communicator points into the thread-local storage of its caller.
class Communicator {
 public:
  // Throws library.missing. The other members throw nccl.init, nccl.error or rank.peer-lost.
  Communicator();

  // As in "NCCL 2.28.9".
  std::string version() const;

  // Creates NCCL's unique id, as hexadecimal text. Every rank must pass the same id to `join`.
  std::string new_id() const;
  void join(const std::string& id, int rank, int ranks, const Heartbeat& heartbeat);

  // Queues the all-reduce on the stream, and does not wait for it to run.
  void sum_floats(CUdeviceptr input, CUdeviceptr output, std::uint64_t bytes, CUstream stream,
                  const Heartbeat& heartbeat) const;
  void throw_if_failed() const;

  void destroy();
  // Does nothing if there is no communicator yet, or if it was already destroyed.
  void abort();

 private:
  ncclResult_t state() const;
  ncclResult_t await_call(ncclResult_t result, const Heartbeat& heartbeat) const;
  std::string describe(ncclResult_t result) const;
  void check(ncclResult_t result, const char* call) const;

  Library library_{"libnccl.so.2"};
  PointerTo<ncclGetVersion> get_version_ = library_.require(ncclGetVersion);
  PointerTo<ncclGetUniqueId> get_unique_id_ = library_.require(ncclGetUniqueId);
  PointerTo<ncclCommInitRank> init_rank_ = library_.require(ncclCommInitRank);
  PointerTo<ncclAllReduce> all_reduce_ = library_.require(ncclAllReduce);
  PointerTo<ncclCommGetAsyncError> async_error_ = library_.require(ncclCommGetAsyncError);
  PointerTo<ncclCommDestroy> destroy_ = library_.require(ncclCommDestroy);
  // These three functions are used only after a failure, and may be null.
  PointerTo<ncclCommAbort> abort_ = library_.find(ncclCommAbort);
  PointerTo<ncclGetErrorString> error_string_ = library_.find(ncclGetErrorString);
  PointerTo<ncclGetLastError> last_error_ = library_.find(ncclGetLastError);
  ncclComm_t handle_ = nullptr;
  bool joined_ = false;
};

}  // namespace fabricgate::node
