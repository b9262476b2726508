#pragma once

#include <span>
#include <string>

#include "node/engines/nccl/watchdog.hpp"
#include "node/gpu/runtime.hpp"
#include "node/nvidia/nccl.hpp"

namespace fabricgate::node {

// One send and one receive, of equally many floats. A peer of `nobody` leaves out that half.
struct Transfer {
  static constexpr int nobody = -1;

  int to = nobody;
  int from = nobody;
  GpuAddress input = 0;
  GpuAddress output = 0;
};

// One rank's NCCL communicator. All calls must come from one thread that outlives the communicator: up to NCCL 2.26, a
// non-blocking communicator points into the thread-local storage of its caller.
class Communicator {
 public:
  // Throws library.missing if NCCL lacks a call that this collective needs. The other members throw nccl.init,
  // nccl.error or rank.peer-lost.
  Communicator(Collective collective, const GpuLibraries& libraries);

  // As in "NCCL 2.28.9".
  std::string version() const;

  // Creates NCCL's unique id, as hexadecimal text. Every rank must pass the same id to `join`.
  std::string new_id() const;
  void join(const std::string& id, int rank, int ranks, const Heartbeat& heartbeat);

  // Queues the collective on the stream, and does not wait for it to run. `count` is Buffers::count.
  void queue(GpuAddress input, GpuAddress output, std::uint64_t count, GpuStream stream,
             const Heartbeat& heartbeat) const;
  // Queues the transfers as one group. The collective must be one of sends and receives.
  void queue(std::span<const Transfer> transfers, std::uint64_t count, GpuStream stream,
             const Heartbeat& heartbeat) const;
  void throw_if_failed() const;

  void destroy();
  // Does nothing if there is no communicator yet, or if it was already destroyed.
  void abort();

 private:
  template <class Function>
  Function* require_if(bool needed, Symbol<Function> symbol) const {
    return needed ? library_.require(symbol) : nullptr;
  }

  std::vector<Transfer> transfers_of(GpuAddress input, GpuAddress output, std::uint64_t count) const;
  ncclResult_t state() const;
  ncclResult_t await_call(ncclResult_t result, const Heartbeat& heartbeat) const;
  std::string describe(ncclResult_t result) const;
  void check(ncclResult_t result, std::string_view call) const;

  const CollectiveTraits& traits_;
  std::string name_;
  Library library_;
  PointerTo<ncclGetVersion> get_version_ = library_.require(ncclGetVersion);
  PointerTo<ncclGetUniqueId> get_unique_id_ = library_.require(ncclGetUniqueId);
  PointerTo<ncclCommInitRank> init_rank_ = library_.require(ncclCommInitRank);
  PointerTo<ncclAllReduce> all_reduce_ = require_if(traits_.collective == Collective::all_reduce, ncclAllReduce);
  PointerTo<ncclAllGather> all_gather_ = require_if(traits_.collective == Collective::all_gather, ncclAllGather);
  PointerTo<ncclReduceScatter> reduce_scatter_ =
      require_if(traits_.collective == Collective::reduce_scatter, ncclReduceScatter);
  PointerTo<ncclGroupStart> group_start_ = require_if(traits_.point_to_point, ncclGroupStart);
  PointerTo<ncclSend> send_ = require_if(traits_.point_to_point, ncclSend);
  PointerTo<ncclRecv> receive_ = require_if(traits_.point_to_point, ncclRecv);
  PointerTo<ncclGroupEnd> group_end_ = require_if(traits_.point_to_point, ncclGroupEnd);
  PointerTo<ncclCommGetAsyncError> async_error_ = library_.require(ncclCommGetAsyncError);
  PointerTo<ncclCommDestroy> destroy_ = library_.require(ncclCommDestroy);
  // These three functions are used only after a failure, and may be null.
  PointerTo<ncclCommAbort> abort_ = library_.find(ncclCommAbort);
  PointerTo<ncclGetErrorString> error_string_ = library_.find(ncclGetErrorString);
  PointerTo<ncclGetLastError> last_error_ = library_.find(ncclGetLastError);
  ncclComm_t handle_ = nullptr;
  int rank_ = 0;
  int ranks_ = 0;
  bool joined_ = false;
};

}  // namespace fabricgate::node
