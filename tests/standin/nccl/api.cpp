// NCCL's entry points, and the checks on their arguments.
#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "cuda/device_memory.hpp"
#include "nccl/communicator.hpp"
#include "nccl/log.hpp"
#include "staging.hpp"

using namespace standin;

namespace {

struct Registry {
  std::mutex mutex;
  std::map<ncclComm_t, std::shared_ptr<Communicator>> live;
};

Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

void require(bool holds, const std::string& complaint) {
  if (!holds) fail(ncclInvalidArgument, "misc/argcheck.cc:30", complaint);
}

std::shared_ptr<Communicator> find_live(ncclComm_t handle) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().live.find(handle);
  require(found != registry().live.end(), "comm argument is NULL, destroyed or aborted");
  return found->second;
}

ncclResult_t end_with(ncclComm_t handle, void (Communicator::*end)()) {
  if (handle == nullptr) return ncclSuccess;
  return result_of([&] {
    (*find_live(handle).*end)();
    const std::lock_guard lock(registry().mutex);
    registry().live.erase(handle);
  });
}

float* device_floats(const void* address, std::size_t count, Call call, const std::string& name) {
  const auto number = reinterpret_cast<CUdeviceptr>(address);
  void* const memory = standinDeviceMemory(number, count * sizeof(float));
  require(memory != nullptr && number % sizeof(float) == 0, name_of(call) + " : " + name + " is not a valid pointer");
  return static_cast<float*>(memory);
}

// The sends and receives of this thread's open group.
struct Group {
  int depth = 0;
  ncclResult_t first_error = ncclSuccess;
  ncclComm_t handle = nullptr;
  cudaStream_t stream = nullptr;
  Operation operation;
};
thread_local Group open_group;

ncclResult_t queue_collective(Call call, const void* send, void* receive, std::size_t count, bool of_floats,
                              ncclComm_t handle, cudaStream_t stream) {
  return result_of([&] {
    const auto communicator = find_live(handle);
    require(of_floats, name_of(call) + " : the stand-in only sums and moves floats");
    require(open_group.depth == 0, name_of(call) + " : the stand-in groups only sends and receives");
    if (count == 0) return;
    const int inputs = call == Call::reduce_scatter ? communicator->ranks() : 1;
    const int outputs = call == Call::all_gather ? communicator->ranks() : 1;
    const float* input = device_floats(send, inputs * count, call, "sendbuff");
    float* output = device_floats(receive, outputs * count, call, "recvbuff");
    Operation operation{.call = call, .count = count};
    for (int peer = 0; peer < inputs; ++peer) operation.inputs.push_back({input + peer * count, peer});
    for (int peer = 0; peer < outputs; ++peer) operation.outputs.push_back({output + peer * count, peer});
    const int rank = communicator->rank();
    const bool in_place = operation.inputs[rank % inputs].data == operation.outputs[rank % outputs].data;
    require(in_place || input + inputs * count <= output || output + outputs * count <= input,
            name_of(call) + " : sendbuff and recvbuff overlap in part");
    communicator->queue(operation, stream);
  });
}

ncclResult_t close_group() {
  return result_of([] {
    if (open_group.depth == 0) fail(ncclInvalidUsage, "group.cc:580", "ncclGroupEnd: not in a group call.");
    if (--open_group.depth > 0) return;
    const Group group = std::exchange(open_group, {});
    if (group.first_error != ncclSuccess) throw Failure{group.first_error};
    if (group.handle == nullptr) return;
    const auto communicator = find_live(group.handle);
    communicator->queue(group.operation, group.stream);
    if (!communicator->is_blocking()) throw Failure{ncclInProgress};
  });
}

// A call outside any group is a group of its own.
template <class Float>
ncclResult_t add_to_group(std::vector<Block<Float>>& blocks, const void* address, std::size_t count,
                          ncclDataType_t type, int peer, ncclComm_t handle, cudaStream_t stream) {
  Group& group = open_group;
  ++group.depth;
  const ncclResult_t result = result_of([&] {
    const auto communicator = find_live(handle);
    communicator->require_ready();
    require(type == ncclFloat && count != 0, "SendRecv : the stand-in only moves floats");
    require(peer >= 0 && peer < communicator->ranks(), "SendRecv : invalid root " + std::to_string(peer));
    require(
        group.handle == nullptr || (group.handle == handle && group.stream == stream && group.operation.count == count),
        "SendRecv : a group of the stand-in has one communicator, one stream and one count");
    blocks.push_back({device_floats(address, count, Call::group, "buff"), peer});
    group.handle = handle;
    group.stream = stream;
    group.operation.count = count;
  });
  if (group.first_error == ncclSuccess) group.first_error = result;
  const ncclResult_t closed = close_group();
  return result == ncclSuccess ? closed : result;
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  if (version == nullptr) return ncclInvalidArgument;
  *version = NCCL_VERSION(2, 28, 9);
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return result_of([&] {
    require(id != nullptr, "GetUniqueId : out argument is NULL");
    // The caller's rank is not known yet, but only rank 0 creates the id.
    if (faults_of(0).has("silent")) silence_log();
    start_library();
    *id = new_unique_id();
  });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is NCCL's
ncclResult_t ncclCommInitRank(ncclComm_t* handle, int ranks, ncclUniqueId id, int rank) {
  return result_of([&] {
    require(handle != nullptr, "CommInitRank : newcomm argument is NULL");
    *handle = nullptr;
    require(rank >= 0 && rank < ranks,
            "Invalid rank requested : " + std::to_string(rank) + "/" + std::to_string(ranks));
    if (has_old_driver()) {
      warn("init.cc:2290", "Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'");
      throw Failure{ncclUnhandledCudaError};
    }
    const auto communicator = std::make_shared<Communicator>(id, rank, ranks);
    *handle = reinterpret_cast<ncclComm_t>(communicator.get());
    const std::lock_guard lock(registry().mutex);
    registry().live[*handle] = communicator;
  });
}

ncclResult_t ncclAllReduce(const void* send, void* receive, std::size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t handle, cudaStream_t stream) {
  return queue_collective(Call::all_reduce, send, receive, count, type == ncclFloat && op == ncclSum, handle, stream);
}

ncclResult_t ncclAllGather(const void* send, void* receive, std::size_t count, ncclDataType_t type, ncclComm_t handle,
                           cudaStream_t stream) {
  return queue_collective(Call::all_gather, send, receive, count, type == ncclFloat, handle, stream);
}

ncclResult_t ncclReduceScatter(const void* send, void* receive, std::size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t handle, cudaStream_t stream) {
  return queue_collective(Call::reduce_scatter, send, receive, count, type == ncclFloat && op == ncclSum, handle,
                          stream);
}

ncclResult_t ncclSend(const void* send, std::size_t count, ncclDataType_t type, int peer, ncclComm_t handle,
                      cudaStream_t stream) {
  return add_to_group(open_group.operation.inputs, send, count, type, peer, handle, stream);
}

ncclResult_t ncclRecv(void* receive, std::size_t count, ncclDataType_t type, int peer, ncclComm_t handle,
                      cudaStream_t stream) {
  return add_to_group(open_group.operation.outputs, receive, count, type, peer, handle, stream);
}

ncclResult_t ncclGroupStart() {
  ++open_group.depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  return close_group();
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t* state) {
  return result_of([&] {
    require(state != nullptr, "ncclGetAsyncError : asyncError argument is NULL");
    *state = find_live(handle)->state();
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  return end_with(handle, &Communicator::destroy);
}

ncclResult_t ncclCommAbort(ncclComm_t handle) {
  return end_with(handle, &Communicator::abort);
}

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr std::array texts = {"no error",
                                "unhandled cuda error (run with NCCL_DEBUG=INFO for details)",
                                "unhandled system error (run with NCCL_DEBUG=INFO for details)",
                                "internal error - please report this issue to the NCCL developers",
                                "invalid argument (run with NCCL_DEBUG=WARN for details)",
                                "invalid usage (run with NCCL_DEBUG=WARN for details)",
                                "remote process exited or there was a network error",
                                "NCCL operation in progress"};
  return static_cast<std::size_t>(result) < texts.size() ? texts[result] : "unknown result code";
}

const char* ncclGetLastError(ncclComm_t) {
  return last_warning();
}
