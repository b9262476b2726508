#include "nccl/communicator.hpp"

#include <cuda.h>

#include <csignal>
#include <functional>
#include <thread>

#include "fabricgate/text.hpp"
#include "nccl/log.hpp"
#include "nccl/settings.hpp"
#include "staging.hpp"

namespace standin {
namespace {

using namespace fabricgate;
using namespace std::chrono_literals;

constexpr double slow_share = 0.25;

std::string gpu_address(int device) {
  return gpu_addresses().at(device);
}

Member describe_self(const Faults& faults) {
  Member self{.needs_ring = faults.has("ring"), .is_throttled = faults.busbw_gbs > 0};
  if (const CUresult result = cuCtxGetDevice(&self.device)) {
    const char* text = "";
    cuGetErrorString(result, &text);
    fail(ncclUnhandledCudaError, "init.cc:2043", "Cuda failure '" + std::string(text) + "'");
  }
  const std::string address = gpu_address(self.device);
  self.bus_id = std::stoull(join(split(address, ":."), ""), nullptr, 16);
  self.host = std::hash<std::string>()(setting("NCCL_HOSTID").empty() ? host_name() : setting("NCCL_HOSTID"));
  self.has_nvlink = gpu_model(address).has_nvlink;
  self.lacks_rail_routes = faults.has("no-rail-route");
  self.drops_between_rails = faults.has("rail-drop");
  self.has_multicast = self.has_nvlink && !is_rocm() && !faults.has("no-multicast");
  self.has_nvlink_fabric = setting("NCCL_MNNVL_ENABLE") != "0" && setting("NCCL_CUMEM_ENABLE") != "0" &&
                           setting("NCCL_P2P_DISABLE") != "1" &&
                           !sorted_entries(staged("dev/nvidia-caps-imex-channels")).empty();
  return self;
}

void describe_network(Member& self, const Network& network) {
  self.network = std::hash<std::string>()(network.name);
  self.protocol = network.protocol;
  self.nics = network.nics.size();
  const std::string gpu = gpu_address(self.device);
  std::ranges::transform(network.nics, self.distances.begin(),
                         [&](const std::string& nic) { return distance_between(gpu, nic); });
}

void make_current(int device) {
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, device);
  cuCtxSetCurrent(context);
}

void refuse_shared_gpus(const std::vector<Member>& members, int rank) {
  for (int peer = 0; peer < std::ssize(members); ++peer) {
    if (peer != rank && members[peer].host == members[rank].host && members[peer].bus_id == members[rank].bus_id) {
      warn("init.cc:1013", "Duplicate GPU detected : rank %d and rank %d both on CUDA device %lx", rank, peer,
           members[rank].bus_id);
      throw Failure{ncclInvalidUsage};
    }
  }
}

void log_settings() {
  for (const char* name :
       {"NCCL_SOCKET_IFNAME", "NCCL_HOSTID", "NCCL_NET", "NCCL_NET_PLUGIN", "NCCL_ALGO", "NCCL_NET_GDR_LEVEL"}) {
    if (!setting(name).empty()) info("ENV", "%s set by environment to %s", name, setting(name).c_str());
  }
  for (const char* name : {"NCCL_MNNVL_ENABLE", "NCCL_NVLS_ENABLE", "NCCL_IB_DISABLE", "NCCL_IB_GID_INDEX",
                           "NCCL_PXN_DISABLE", "NCCL_CROSS_NIC", "NCCL_COLLNET_ENABLE"}) {
    if (!setting(name).empty()) info("ENV", "%s set by environment to %s.", name, setting(name).c_str());
  }
}

}  // namespace

const std::string& start_library() {
  static const std::string interface = [] {
    log_settings();
    return choose_bootstrap_interface();
  }();
  return interface;
}

Communicator::Communicator(const ncclUniqueId& id, int rank, int ranks)
    : rank_(rank),
      ranks_(ranks),
      faults_(take_faults(rank)),
      self_(describe_self(faults_)),
      is_blocking_(setting("NCCL_COMM_BLOCKING") != "0") {
  if (faults_.has("silent")) silence_log();
  set_logged_device(self_.device);
  // Join the other ranks first. That unlinks the shared file, so a failure below leaves no file behind.
  exchange_.emplace(id, rank, ranks);
  const std::string& interface = start_library();
  if (is_rocm() && env("HSA_NO_SCRATCH_RECLAIM") != "1")
    fail(ncclSystemError, "init.cc:138", "HSA_NO_SCRATCH_RECLAIM=1 must be set to avoid performance degradation");
  info("INIT", "%s", is_rocm() ? "ROCr version 1.18" : "cudaDriverVersion 13000");
  log_version();
  const Network network = choose_network(interface, faults_);
  describe_network(self_, network);
  log_stage(id, "START");
  while (faults_.has("init-hang")) std::this_thread::sleep_for(1h);
  const std::vector<Member> members = exchange_->gather(self_);
  refuse_shared_gpus(members, rank);
  routes_.emplace(this, rank, members, network);
  is_throttled_ = std::ranges::any_of(members, &Member::is_throttled);
  busbw_gbs_ = faults_.busbw_gbs * (is_slowed() ? slow_share : 1);
  exchange_->barrier();
  log_stage(id, "COMPLETE");
}

bool Communicator::is_slowed() const {
  const auto is_in_use = [&](const std::string& nic) { return routes_->sends_through(nic); };
  return faults_.has("slow") || std::ranges::any_of(faults_.slow_nics, is_in_use);
}

void Communicator::log_stage(const ncclUniqueId& id, const char* stage) const {
  info("INIT", "ncclCommInitRank comm %p rank %d nranks %d cudaDev %d nvmlDev %d busId %lx commId 0x%zx - Init %s",
       static_cast<const void*>(this), rank_, ranks_, self_.device, self_.device, self_.bus_id,
       std::hash<std::string_view>()({id.internal, sizeof id.internal}), stage);
}

void Communicator::log_end(const char* how) const {
  info("INIT", "comm %p rank %d nranks %d cudaDev %d busId %lx - %s COMPLETE", static_cast<const void*>(this), rank_,
       ranks_, self_.device, self_.bus_id, how);
}

void Communicator::require_ready() const {
  last_call_.require_done();
  if (state_ != ncclSuccess) throw Failure{state_};
}

void Communicator::queue(const Operation& operation, cudaStream_t stream) {
  require_ready();
  if (is_blocking_) return launch(operation, stream);
  last_call_.start([=, this] {
    make_current(self_.device);
    return result_of([&] { launch(operation, stream); });
  });
}

ncclResult_t Communicator::state() {
  const ncclResult_t result = last_call_.poll();
  return result == ncclSuccess ? state_.load() : result;
}

void Communicator::launch(const Operation& operation, cudaStream_t stream) {
  if (!routes_->take(operation)) {
    while (!exchange_->has_left()) std::this_thread::sleep_for(10ms);
    throw Failure{ncclInternalError};
  }
  using Work = std::function<void()>;
  auto* const work = new Work([=, self = shared_from_this()] { self->run(operation); });
  const auto run_once = [](void* queued) { (*std::unique_ptr<Work>(static_cast<Work*>(queued)))(); };
  if (cuLaunchHostFunc(stream, run_once, work) != CUDA_SUCCESS) {
    delete work;
    fail(ncclUnhandledCudaError, "enqueue.cc:1630", "Cuda failure 'invalid resource handle'");
  }
  last_stream_ = stream;
}

void Communicator::run(const Operation& operation) {
  const std::size_t count = operation.count;
  if (exchange_->has_left()) return;
  if (first_count_ == 0) first_count_ = count;
  if (faulty_count_ == 0 && count > first_count_) faulty_count_ = count;
  const auto start = std::chrono::steady_clock::now();
  try {
    inject_faults(count);
    move_data(operation);
    if (is_throttled_) throttle(start, operation);
  } catch (const Failure& failure) {
    state_ = failure.result;
    // A real kernel spins until the communicator is aborted.
    while (!exchange_->has_left()) std::this_thread::sleep_for(10ms);
  }
}

// Runs the operation, with any fault that spoils its data.
void Communicator::move_data(Operation operation) {
  const std::size_t count = operation.count;
  auto& inputs = operation.inputs;
  auto& outputs = operation.outputs;
  const bool misplaces = fault_fires("wrong-place", count) && !inputs.empty();
  const bool confuses_ranks = fault_fires("wrong-rank", count) && !inputs.empty() && !outputs.empty();
  std::vector<float> own;
  if (misplaces || confuses_ranks) std::copy_n(inputs[rank_ % inputs.size()].data, count, std::back_inserter(own));
  if (misplaces && inputs.size() > 1) {
    std::swap(inputs[0].data, inputs[1].data);
  } else if (misplaces) {
    std::ranges::rotate(own, own.begin() + std::ssize(own) / 2);
    inputs[0].data = own.data();
  }
  if (confuses_ranks && outputs.size() > 1) std::swap(outputs[0].data, outputs[1].data);
  exchange_->run(operation);
  if (confuses_ranks && outputs.size() == 1) std::ranges::copy(own, outputs[0].data);
  if (fault_fires("wrong", count) && !outputs.empty()) outputs.back().data[count - 1] /= 2;
}

// Sleeps to stay under STANDIN_BUSBW. The barrier then slows every rank of a collective to the rate of the slowest.
void Communicator::throttle(std::chrono::steady_clock::time_point start, const Operation& operation) {
  const std::size_t blocks = std::max(operation.inputs.size(), operation.outputs.size());
  const double bus_blocks =
      operation.call == Call::all_reduce ? 2.0 * (ranks_ - 1) / ranks_ : static_cast<double>(blocks - 1);
  const double bus_bytes = static_cast<double>(operation.count * sizeof(float)) * std::max(1.0, bus_blocks);
  const std::chrono::duration<double, std::nano> least(busbw_gbs_ > 0 ? bus_bytes / busbw_gbs_ : 0);
  const auto end = start + std::chrono::ceil<std::chrono::steady_clock::duration>(least);
  for (auto now = start; now < end && !exchange_->has_left(); now = std::chrono::steady_clock::now()) {
    std::this_thread::sleep_until(std::min(end, now + 50ms));
  }
  if (operation.call != Call::group) exchange_->barrier();
}

// A rank's fault fires at the sweep's second size. A host's fault fires at every size, because `localize` measures only
// one.
bool Communicator::fault_fires(const std::string& kind, std::size_t count) const {
  return faults_.host_has(kind) || (faults_.of_rank == kind && count == faulty_count_);
}

void Communicator::inject_faults(std::size_t count) const {
  if (fault_fires("die", count)) std::raise(SIGKILL);
  if (fault_fires("freeze", count)) std::raise(SIGSTOP);
  if (fault_fires("hang", count)) throw Failure{ncclSuccess};
  if (fault_fires("error", count)) {
    fail(ncclRemoteError, "transport/net_ib.cc:2453",
         "NET/IB: Got completion from peer 127.0.0.1<40123> with status=IBV_WC_RETRY_EXC_ERR(12) "
         "opcode=IBV_WC_SEND(0) reqSize=0 vendor_err=129 req_type=Send hca mlx5_0");
  }
}

void Communicator::destroy() {
  last_call_.require_done();
  if (last_stream_ != nullptr) cuStreamSynchronize(last_stream_);
  exchange_->leave();
  log_end("Destroy");
}

void Communicator::abort() {
  exchange_->leave();
  last_call_.cancel();
  log_end("Abort");
}

}  // namespace standin
