#include "node/engines/nccl/communicator.hpp"

#include <boost/algorithm/hex.hpp>
#include <cstdio>
#include <thread>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

ncclUniqueId parse_id(const std::string& text) {
  ncclUniqueId id{};
  if (text.size() != 2 * sizeof id.internal || text.find_first_not_of("0123456789ABCDEF") != std::string::npos) {
    throw Error("nccl.init"_id, "rank 0 sent a malformed NCCL id", "Run the same fabricgate-agent on every node.");
  }
  boost::algorithm::unhex(text, static_cast<char*>(id.internal));
  return id;
}

// NCCL's calls are declared with CUDA's type for a stream. Another vendor's library takes its own handle there.
CUstream as_nccl_stream(GpuStream stream) {
  return static_cast<CUstream>(stream);
}

}  // namespace

Communicator::Communicator(Collective collective, const GpuLibraries& libraries)
    : traits_(traits_of(collective)),
      name_(libraries.collectives),
      library_(Library::first_of(libraries.collectives_files, ncclGetVersion.name)) {
  // NCCL logs to stdout. Flush every line, because a rank that is killed or calls _exit never flushes the buffer.
  setlinebuf(stdout);
}

std::string Communicator::version() const {
  int code = 0;
  check(get_version_(&code), "ncclGetVersion");
  return name_ + " " + nccl_version_text(code);
}

std::string Communicator::new_id() const {
  ncclUniqueId id{};
  check(get_unique_id_(&id), "ncclGetUniqueId");
  return boost::algorithm::hex(std::string(id.internal, sizeof id.internal));
}

void Communicator::join(const std::string& id, int rank, int ranks, const Heartbeat& heartbeat) {
  ncclComm_t handle = nullptr;
  const ncclResult_t result = init_rank_(&handle, ranks, parse_id(id), rank);
  if (result == ncclSuccess || result == ncclInProgress) handle_ = handle;
  check(await_call(result, heartbeat), "ncclCommInitRank");
  rank_ = rank;
  ranks_ = ranks;
  joined_ = true;
}

void Communicator::queue(GpuAddress input, GpuAddress output, std::uint64_t count, GpuStream stream,
                         const Heartbeat& heartbeat) const {
  const auto finish = [&](ncclResult_t result, const char* call) { check(await_call(result, heartbeat), call); };
  const void* const from = as_pointer(input);
  void* const to = as_pointer(output);
  if (traits_.point_to_point) {
    queue(transfers_of(input, output, count), count, stream, heartbeat);
  } else if (traits_.collective == Collective::all_gather) {
    finish(all_gather_(from, to, count, ncclFloat, handle_, as_nccl_stream(stream)), "ncclAllGather");
  } else if (traits_.collective == Collective::reduce_scatter) {
    finish(reduce_scatter_(from, to, count, ncclFloat, ncclSum, handle_, as_nccl_stream(stream)), "ncclReduceScatter");
  } else {
    finish(all_reduce_(from, to, count, ncclFloat, ncclSum, handle_, as_nccl_stream(stream)), "ncclAllReduce");
  }
}

std::vector<Transfer> Communicator::transfers_of(GpuAddress input, GpuAddress output, std::uint64_t count) const {
  if (traits_.collective == Collective::sendrecv) {
    return {{.to = (rank_ + 1) % ranks_, .from = (rank_ + ranks_ - 1) % ranks_, .input = input, .output = output}};
  }
  std::vector<Transfer> transfers;
  transfers.reserve(static_cast<std::size_t>(ranks_));
  for (int peer = 0; peer < ranks_; ++peer) {
    const std::uint64_t offset = static_cast<std::uint64_t>(peer) * count * sizeof(float);
    transfers.push_back({.to = peer, .from = peer, .input = input + offset, .output = output + offset});
  }
  return transfers;
}

void Communicator::queue(std::span<const Transfer> transfers, std::uint64_t count, GpuStream stream,
                         const Heartbeat& heartbeat) const {
  check(group_start_(), "ncclGroupStart");
  // Nothing may throw until the group is closed. An open group would also take in this thread's ncclCommAbort.
  ncclResult_t result = ncclSuccess;
  const char* call = "";
  const auto accepted = [&](ncclResult_t returned, const char* name) {
    result = returned == ncclInProgress ? ncclSuccess : returned;
    call = name;
    return result == ncclSuccess;
  };
  for (const auto& [to, from, input, output] : transfers) {
    if (to != Transfer::nobody &&
        !accepted(send_(as_pointer(input), count, ncclFloat, to, handle_, as_nccl_stream(stream)), "ncclSend"))
      break;
    if (from != Transfer::nobody &&
        !accepted(receive_(as_pointer(output), count, ncclFloat, from, handle_, as_nccl_stream(stream)), "ncclRecv"))
      break;
  }
  const ncclResult_t closed = await_call(group_end_(), heartbeat);
  check(result, call);
  check(closed, "ncclGroupEnd");
}

void Communicator::throw_if_failed() const {
  const ncclResult_t result = state();
  if (result != ncclSuccess && result != ncclInProgress) check(result, "the " + std::string(traits_.words));
}

void Communicator::destroy() {
  const ncclResult_t result = destroy_(std::exchange(handle_, nullptr));
  if (result != ncclInProgress) check(result, "ncclCommDestroy");
}

void Communicator::abort() {
  if (handle_ != nullptr && abort_ != nullptr) abort_(std::exchange(handle_, nullptr));
}

ncclResult_t Communicator::state() const {
  ncclResult_t state = ncclSuccess;
  const ncclResult_t asked = async_error_(handle_, &state);
  return asked == ncclSuccess ? state : asked;
}

// Waits until the last call has really finished. A site can make every call non-blocking with NCCL_COMM_BLOCKING=0.
// Some NCCL versions then return success from a call that is still in progress, and reject the next call. Only the
// communicator's state shows when a call is over.
ncclResult_t Communicator::await_call(ncclResult_t result, const Heartbeat& heartbeat) const {
  if (result != ncclSuccess && result != ncclInProgress) return result;
  while ((result = state()) == ncclInProgress) {
    heartbeat.throw_if_cancelled();
    std::this_thread::yield();
  }
  return result;
}

std::string Communicator::describe(ncclResult_t result) const {
  std::string text =
      error_string_ != nullptr ? error_string_(result) : "NCCL error " + std::to_string(static_cast<unsigned>(result));
  const char* const buffer = last_error_ != nullptr ? last_error_(handle_) : nullptr;
  if (buffer == nullptr) return text;
  // NCCL's threads may overwrite this buffer with a later warning, under a lock that NCCL does not export. So copy the
  // text once, and use it only for display.
  const std::string warning = buffer;
  return trim(warning).empty() ? text : text + "; NCCL's last warning: " + std::string(trim(warning));
}

void Communicator::check(ncclResult_t result, std::string_view call) const {
  if (result == ncclSuccess) return;
  const std::string message = std::string(call) + " failed: " + describe(result);
  if (result == ncclRemoteError) {
    throw Error("rank.peer-lost"_id, message,
                "A peer ended, or the network to it failed. Look for the rank that failed first, and for the earliest "
                "WARN in the ranks' logs.");
  }
  if (!joined_) {
    throw Error("nccl.init"_id, message,
                "Read the first WARN in this rank's log. Check that the node has the network that NCCL_NET names, and "
                "that its driver is new enough for this NCCL.");
  }
  throw Error("nccl.error"_id, message,
              "Read the first WARN in this rank's log, and check any NCCL_ALGO or NCCL_PROTO that is set.");
}

}  // namespace fabricgate::node
