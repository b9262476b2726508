// Checks that the stand-ins reject misuse. If they did not, the engine's tests would prove little.
#include <cuda.h>
#include <dlfcn.h>
#include <nccl.h>

#include <array>
#include <bit>
#include <thread>

#include "job.hpp"
#include "support/catch.hpp"

// The extra macro level lets cuda.h expand a name to its versioned form, such as cuMemAlloc_v2.
#define SYMBOL_OF(function) #function
#define API(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_DEFAULT, SYMBOL_OF(function)))
// Catch2 cannot report from a child process, so a failed expectation is returned as text.
#define EXPECT(condition) \
  if (!(condition)) throw std::logic_error(#condition)

namespace fabricgate::test {
namespace {

struct OpenGpu {
  OpenGpu() {
    CUcontext context = nullptr;
    EXPECT(API(cuInit)(0) == CUDA_SUCCESS);
    EXPECT(API(cuDevicePrimaryCtxRetain)(&context, 0) == CUDA_SUCCESS);
    EXPECT(API(cuCtxSetCurrent)(context) == CUDA_SUCCESS);
    EXPECT(API(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS);
    EXPECT(API(cuMemAlloc)(&device, 64) == CUDA_SUCCESS);
    EXPECT(API(cuMemAllocHost)(&pinned, 64) == CUDA_SUCCESS);
  }
  CUstream stream = nullptr;
  CUdeviceptr device = 0;
  void* pinned = nullptr;
};

void add_port(const Job& job, const std::string& device, const std::string& layer, const char* state = "4: ACTIVE") {
  job.stage("sys/class/infiniband/" + device + "/ports/1/link_layer", layer);
  job.stage("sys/class/infiniband/" + device + "/ports/1/state", state);
}

// `bridges` are the bus numbers of a root port, and then of each switch's upstream and downstream ports.
std::string add_function(const Job& job, const std::vector<std::string>& bridges, const std::string& bus) {
  std::string folder = "sys/devices/pci0000:00";
  for (const std::string& bridge : bridges) folder += "/0000:" + bridge + ":00.0";
  folder += "/0000:" + bus + ":00.0";
  job.stage(folder + "/numa_node", "0");
  job.stage_link("sys/bus/pci/devices/0000:" + bus + ":00.0", folder);
  return folder;
}

void add_nic(const Job& job, const std::string& name, const std::vector<std::string>& bridges, const std::string& bus) {
  add_port(job, name, "Ethernet");
  job.stage_link("sys/class/infiniband/" + name + "/device", add_function(job, bridges, bus));
}

// Two GPUs a host, under the switches {"10", "11"} and {"20", "21"}.
void add_gpus(Job& job, const std::string& device_id = "0x2330") {
  job.spec.local_ranks = 2;
  for (const std::string digit : {"1", "2"}) {
    const std::string folder = add_function(job, {digit + "0", digit + "1", digit + "2"}, digit + "3");
    job.stage(folder + "/vendor", "0x10de");
    job.stage(folder + "/class", "0x030200");
    job.stage(folder + "/device", device_id);
  }
}

std::string log_with(Job& job, const Env& env, int rank = 0) {
  for (int each = 0; each < job.hosts * job.spec.local_ranks; ++each) job.env_of_rank[each] = env;
  return job.run()[rank].log;
}

struct LoneRank {
  LoneRank() {
    ncclUniqueId id{};
    EXPECT(API(ncclGetUniqueId)(&id) == ncclSuccess);
    EXPECT(API(ncclCommInitRank)(&comm, 1, id, 0) == ncclSuccess);
  }
  ncclResult_t sum() const {
    auto* const floats = std::bit_cast<float*>(gpu.device);
    return API(ncclAllReduce)(floats, floats, 16, ncclFloat, ncclSum, comm, gpu.stream);
  }
  ncclResult_t state() const {
    ncclResult_t state = ncclSuccess;
    EXPECT(API(ncclCommGetAsyncError)(comm, &state) == ncclSuccess);
    return state;
  }
  void settle() const {
    while (state() == ncclInProgress) std::this_thread::yield();
    EXPECT(state() == ncclSuccess);
  }
  OpenGpu gpu;
  ncclComm_t comm = nullptr;
};

}  // namespace

TEST_CASE("the driver stand-in refuses calls out of order") {
  CHECK(Job().in_child([] {
    int count = 0;
    CUdeviceptr address = 0;
    CUdevice device = 0;
    EXPECT(API(cuDeviceGetCount)(&count) == CUDA_ERROR_NOT_INITIALIZED);
    EXPECT(API(cuInit)(1) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(API(cuInit)(0) == CUDA_SUCCESS);
    EXPECT(API(cuDeviceGet)(&device, 2) == CUDA_ERROR_INVALID_DEVICE);
    EXPECT(API(cuMemAlloc)(&address, 4) == CUDA_ERROR_INVALID_CONTEXT);
    const OpenGpu gpu;
    EXPECT(API(cuMemFree)(gpu.device) == CUDA_SUCCESS);
    EXPECT(API(cuMemsetD32Async)(gpu.device, 0, 1, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(API(cuStreamDestroy)(gpu.stream) == CUDA_SUCCESS);
    EXPECT(API(cuStreamQuery)(gpu.stream) == CUDA_ERROR_INVALID_HANDLE);
    return "refused";
  }) == "refused");
}

TEST_CASE("the driver stand-in checks ranges, and is stale until the stream is done") {
  CHECK(Job().in_child([] {
    const OpenGpu gpu;
    CUdeviceptr address = 0;
    EXPECT(API(cuMemAlloc)(&address, std::size_t{81} << 30U) == CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(API(cuMemcpyDtoHAsync)(gpu.pinned, gpu.device + 4, 64, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(API(cuMemcpyDtoDAsync)(gpu.device + 4, gpu.device, 8, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(API(cuMemsetD32Async)(gpu.device + 2, 7, 1, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(API(cuMemsetD32Async)(gpu.device, 7, 16, gpu.stream) == CUDA_SUCCESS);
    EXPECT(API(cuMemcpyDtoHAsync)(gpu.pinned, gpu.device, 64, gpu.stream) == CUDA_SUCCESS);
    const unsigned before = *static_cast<unsigned*>(gpu.pinned);
    EXPECT(API(cuStreamQuery)(gpu.stream) == CUDA_ERROR_NOT_READY);
    EXPECT(API(cuStreamSynchronize)(gpu.stream) == CUDA_SUCCESS);
    return std::to_string(before) + " then " + std::to_string(*static_cast<unsigned*>(gpu.pinned));
  }) == "0 then 7");
}

TEST_CASE("the NCCL stand-in refuses bad ranks, buffers and handles") {
  CHECK(Job().in_child([] {
    ncclUniqueId id{};
    ncclComm_t comm = nullptr;
    EXPECT(API(ncclGetUniqueId)(&id) == ncclSuccess);
    EXPECT(API(ncclCommInitRank)(&comm, 1, id, 0) == ncclUnhandledCudaError);
    const OpenGpu gpu;
    EXPECT(API(ncclCommInitRank)(&comm, 1, id, 1) == ncclInvalidArgument);
    EXPECT(API(ncclCommInitRank)(&comm, 1, ncclUniqueId{}, 0) == ncclInvalidArgument);
    EXPECT(API(ncclCommInitRank)(&comm, 1, id, 0) == ncclSuccess);
    const auto sum = [&](const float* input, float* output, std::size_t count) {
      return API(ncclAllReduce)(input, output, count, ncclFloat, ncclSum, comm, gpu.stream);
    };
    auto* const device = std::bit_cast<float*>(gpu.device);
    std::array<float, 16> host{};
    EXPECT(sum(host.data(), device, 16) == ncclInvalidArgument);
    EXPECT(sum(device, device, 17) == ncclInvalidArgument);
    EXPECT(sum(device, device + 4, 8) == ncclInvalidArgument);
    EXPECT(sum(device, device + 8, 8) == ncclSuccess);
    EXPECT(API(ncclCommAbort)(comm) == ncclSuccess);
    EXPECT(sum(device, device, 16) == ncclInvalidArgument);
    EXPECT(API(ncclCommDestroy)(comm) == ncclInvalidArgument);
    return "refused";
  }) == "refused");
}

TEST_CASE("two ranks share a GPU only under different host ids") {
  Job job;
  job.env["FABRICGATE_STAGED_HOST"] = "same";
  CHECK_THAT(job.run()[0].message, Mentions("Duplicate GPU detected"));
  job.env_of_rank[1] = {{"NCCL_HOSTID", "other"}};
  CHECK_THAT(job.run()[0].log, Mentions("0[0] -> 1[0] [send] via NET/Socket/0\n"));
}

TEST_CASE("verbs devices follow the rules of NCCL_IB_HCA") {
  Job job;
  add_port(job, "mlx5_0", "InfiniBand");
  add_port(job, "mlx5_1", "Ethernet");
  add_port(job, "mlx5_10", "Ethernet");
  add_port(job, "mlx5_11", "Ethernet", "1: DOWN");
  CHECK_THAT(log_with(job, {{"NCCL_IB_HCA", "mlx5_1"}}), Mentions("Using [0]mlx5_1:1/RoCE [1]mlx5_10:1/RoCE [RO]"));
  CHECK_THAT(log_with(job, {{"NCCL_IB_HCA", "=mlx5_1:1"}}), Mentions("Using [0]mlx5_1:1/RoCE [RO]"));
  CHECK_THAT(log_with(job, {{"NCCL_IB_HCA", "^=mlx5_1"}}), Mentions("Using [0]mlx5_0:1/IB [1]mlx5_10:1/RoCE [RO]"));
  CHECK_THAT(log_with(job, {{"NCCL_IB_HCA", "=mlx5_1:2"}}), Mentions("via NET/Socket/0"));
  CHECK_THAT(log_with(job, {{"FI_PROVIDER", "efa"}}), Mentions("via NET/IB/1/GDRDMA"));
  CHECK_THAT(log_with(job, {{"STANDIN_FAULT", "nogdr:1"}}, 1), Mentions("via NET/IB/0\n"));
  CHECK_THAT(log_with(job, {{"NCCL_IB_HCA", "=mlx5_0:2:0:0,mlx5_1:1:2:3,mlx5_10::1:2"}}),
             Mentions("Using [0]mlx5_1:1/RoCE [1]mlx5_10:1/RoCE [RO]"));
  std::string list = "=";
  for (int entry = 1; entry < 32; ++entry) list += "absent,";
  CHECK_THAT(log_with(job, {{"NCCL_IB_HCA", list + "mlx5_1,mlx5_0"}}), Mentions("Using [0]mlx5_1:1/RoCE [RO]"));
}

TEST_CASE("a device that does not open is skipped with a warning, and one with no node in silence") {
  Job job;
  for (const std::string index : {"0", "1", "2"}) {
    add_port(job, "mlx5_" + index, "Ethernet");
    job.stage("sys/class/infiniband_verbs/uverbs" + index + "/ibdev", "mlx5_" + index);
    if (index != "2") job.stage("dev/infiniband/uverbs" + index, "");
  }
  job.env["STANDIN_HOST_FAULT"] = "unopened-nic=mlx5_0:host1";
  const auto ranks = job.run();
  CHECK_THAT(ranks[0].log, Mentions("Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]") && !Mentions("WARN"));
  CHECK_THAT(ranks[1].log,
             Mentions("WARN NET/IB : Unable to open device mlx5_0") && Mentions("Using [0]mlx5_1:1/RoCE [RO]"));
  CHECK(ranks[1].error.empty());
}

TEST_CASE("GPUDirect follows each connection's distance, with PXN over NVLink only") {
  Job job;
  const bool has_nvlink = GENERATE(true, false);
  add_gpus(job, has_nvlink ? "0x2330" : "0x26b9");
  add_nic(job, "mlx5_0", {"10", "11", "14"}, "15");
  add_nic(job, "mlx5_1", {"30"}, "31");
  const std::string send = "1[1] -> 2[0] [send] via NET/IB/0";
  const auto ranks = job.run();
  CHECK_THAT(ranks[0].log, Mentions("3[1] -> 0[0] [receive] via NET/IB/0/GDRDMA\n") && !Mentions("NET/IB/1"));
  CHECK_THAT(ranks[1].log, Mentions(send + (has_nvlink ? "(0)/GDRDMA\n" : "\n")));
  CHECK_THAT(ranks[0].log, Mentions(has_nvlink ? "0[0] -> 1[1] via P2P/CUMEM" : "0[0] -> 1[1] via SHM"));
  CHECK_THAT(log_with(job, {{"NCCL_PXN_DISABLE", "1"}}, 1), Mentions(send + "\n"));
  CHECK_THAT(log_with(job, {{"NCCL_PXN_DISABLE", "1"}, {"NCCL_NET_GDR_LEVEL", "3"}}, 1), Mentions(send + "/GDRDMA\n"));
}

TEST_CASE("GPUDirect needs a level that reaches the NIC, and peer memory") {
  Job job;
  add_gpus(job);
  add_nic(job, "mlx5_0", {"10", "11", "14", "15", "16"}, "17");
  add_nic(job, "mlx5_1", {"30"}, "31");
  const auto direct = [&](const char* nic, const char* level) {
    return log_with(job, {{"NCCL_IB_HCA", nic}, {"NCCL_NET_GDR_LEVEL", level}}).find("/GDRDMA") != std::string::npos;
  };
  CHECK(direct("mlx5_0", ""));
  CHECK_FALSE(direct("mlx5_0", "PIX"));
  CHECK_FALSE(direct("mlx5_1", "phb"));
  CHECK(direct("mlx5_1", "PHB"));
  job.stage("proc/sys/kernel/arch", "aarch64");
  CHECK(direct("mlx5_1", ""));
  job.stage("sys/module/nvidia/version", "570.86");
  CHECK_FALSE(direct("mlx5_0", "SYS"));
  job.stage("sys/module/nvidia_peermem/version", "570.86");
  CHECK_THAT(log_with(job, {}), Mentions("[receive] via NET/IB/0/GDRDMA(PCI)\n"));
}

TEST_CASE("hosts on different networks do not complete") {
  Job job;
  job.spec.hang_seconds = 1.5;
  job.env["NCCL_COMM_BLOCKING"] = GENERATE("1", "0");
  add_port(job, "mlx5_0", "Ethernet");
  SECTION("sockets and verbs refuse each other") {
    job.env["STANDIN_FAULT"] = "socket:1";
    const auto ranks = job.run();
    CHECK_THAT(ranks[0].message, Mentions("internal error") && Mentions("wrong type 3 != 4"));
    CHECK_THAT(ranks[1].log, Mentions("via NET/Socket/0") && Mentions("wrong type 4 != 3"));
  }
  SECTION("any other pair hangs") {
    job.env_of_rank[1] = {{"NCCL_NET_PLUGIN", "ofi"}, {"FI_PROVIDER", "tcp"}};
    for (const Outcome& rank : job.run()) CHECK(rank.error == "rank.hang");
  }
}

TEST_CASE("a non-blocking communicator refuses a call until the last is known to be done") {
  Job job;
  job.env["NCCL_COMM_BLOCKING"] = "0";
  CHECK(job.in_child([] {
    const LoneRank rank;
    EXPECT(rank.sum() == ncclSuccess);
    EXPECT(API(cuStreamQuery)(rank.gpu.stream) == CUDA_SUCCESS);
    EXPECT(rank.sum() == ncclInvalidArgument);
    EXPECT(API(ncclCommDestroy)(rank.comm) == ncclInvalidArgument);
    EXPECT(rank.state() == ncclInProgress);
    rank.settle();
    EXPECT(rank.sum() == ncclSuccess);
    rank.settle();
    EXPECT(API(ncclCommDestroy)(rank.comm) == ncclSuccess);
    return "refused";
  }) == "refused");
}

TEST_CASE("a non-blocking communicator needs the thread of its last call to live on") {
  Job job;
  job.env["NCCL_COMM_BLOCKING"] = "0";
  CHECK_THAT(job.in_child([] {
    const LoneRank rank;
    std::thread([&] {
      EXPECT(rank.sum() == ncclSuccess);
      rank.settle();
    }).join();
    EXPECT(rank.sum() == ncclInvalidUsage);
    return API(ncclGetLastError)(rank.comm);
  }),
             Mentions("thread that made the last call"));
}

TEST_CASE("the environment wins over the user's nccl.conf, and that over the system's") {
  Job job;
  for (const char* device : {"mlx5_0", "mlx5_1", "mlx5_2", "mlx5_3"}) add_port(job, device, "Ethernet");
  job.stage("etc/nccl.conf", "#NCCL_IB_HCA=mlx5_3\nNCCL_IB_HCA==mlx5_0\nNCCL_IB_HCA=mlx5_3\nNCCL_IB_GID_INDEX=5");
  job.stage("home/me/.nccl.conf", "NCCL_IB_HCA=mlx5_1");
  job.stage("opt/site.conf", "NCCL_IB_HCA=mlx5_2");
  job.env["NCCL_DEBUG_SUBSYS"] = "INIT,ENV";
  CHECK_THAT(log_with(job, {}), Mentions("Using [0]mlx5_0:1/RoCE [RO]"));
  job.env["HOME"] = "/home/me";
  CHECK_THAT(log_with(job, {}), Mentions("Using [0]mlx5_1:1/RoCE [RO]"));
  job.env["NCCL_CONF_FILE"] = "/opt/site.conf";
  CHECK_THAT(log_with(job, {}),
             Mentions("Using [0]mlx5_2:1/RoCE [RO]") && Mentions("GID_INDEX set by environment to 5"));
  CHECK_THAT(log_with(job, {{"NCCL_IB_HCA", "mlx5_3"}}), Mentions("Using [0]mlx5_3:1/RoCE [RO]"));
}

TEST_CASE("a vendor's plugin runs if it is installed, starts and is not ruled out") {
  Job job;
  add_port(job, "mlx5_0", "Ethernet");
  job.env["NCCL_NET_PLUGIN"] = "spcx";
  CHECK_THAT(log_with(job, {}), Mentions("Could not find: libnccl-net-spcx.so") && Mentions("via NET/IB/0"));
  job.stage("usr/lib/libnccl-net-spcx.so", "");
  CHECK_THAT(log_with(job, {}), Mentions("via NET/SPCX/0/GDRDMA"));
  CHECK_THAT(log_with(job, {{"NCCL_NET", "IB"}}), Mentions("Loaded net plugin SPCX") && Mentions("via NET/IB/0"));
  CHECK_THAT(log_with(job, {{"STANDIN_HOST_FAULT", "bad-plugin:host0,bad-plugin:host1"}}),
             Mentions("Failed to initialize NET plugin SPCX") && Mentions("via NET/IB/0"));
  job.stage("usr/lib/libnccl-net.so", "");
  CHECK_THAT(log_with(job, {{"NCCL_NET_PLUGIN", ""}}), Mentions("via NET/IBext_v11/0"));
}

TEST_CASE("NCCL_NVLS_ENABLE=1 does not probe for multicast") {
  Job job;
  job.hosts = 1;
  job.spec.local_ranks = 2;
  job.env["STANDIN_HOST_FAULT"] = "no-multicast:host0";
  CHECK_THAT(log_with(job, {}), Mentions("multicast support is not available") && Mentions("Destroy COMPLETE"));
  CHECK_THAT(log_with(job, {{"NCCL_NVLS_ENABLE", "1"}}),
             Mentions("multicast support is available") && Mentions("Cuda failure 801") && !Mentions("Init COMPLETE"));
}

TEST_CASE("EFA needs its plugin and its provider") {
  Job job;
  add_port(job, "rdmap16s27", "Unknown");
  job.stage("sys/class/infiniband/rdmap16s27/device/vendor", "0x1d0f");
  job.stage("sys/class/infiniband/rdmap16s27/device/device", "0xefa1");
  CHECK_THAT(log_with(job, {{"NCCL_NET", "AWS Libfabric"}}),
             Mentions("Selected provider is efa,") && Mentions("via NET/AWS Libfabric/0/GDRDMA"));
  CHECK_THAT(log_with(job, {{"FI_PROVIDER", "tcp"}}), Mentions("provider is tcp") && Mentions("NET/Libfabric/0\n"));
  CHECK_THAT(log_with(job, {{"NCCL_NET_PLUGIN", "none"}}), Mentions("via NET/Socket/0"));
}

TEST_CASE("an IMEX channel makes the hosts one node") {
  Job job;
  job.stage("dev/nvidia-caps-imex-channels/channel0", "");
  CHECK_THAT(log_with(job, {{"NCCL_ALGO", "ring;allreduce:NVLS"}}),
             Mentions("nNodes 1") && Mentions("16384 Bytes -> Algo NVLS ") && !Mentions(" via "));
  CHECK_THAT(log_with(job, {{"NCCL_ALGO", "NVLS"}, {"STANDIN_FAULT", "ring:1"}}),
             Mentions("via P2P/MNNVL") && !Mentions("Algo NVLS"));
  CHECK_THAT(log_with(job, {{"NCCL_ALGO", "NVLS"}, {"NCCL_NVLS_ENABLE", "0"}}), Mentions("no algorithm/protocol"));
  CHECK_THAT(log_with(job, {{"NCCL_MNNVL_ENABLE", "0"}}), Mentions("nNodes 2") && Mentions("via NET/Socket"));
}

TEST_CASE("a slow host or NIC holds every rank to a quarter of the rate") {
  Job job;
  add_port(job, "mlx5_0", "InfiniBand");
  add_port(job, "mlx5_1", "InfiniBand");
  job.spec.sweep = {.min_bytes = 1024, .max_bytes = 1024, .factor = 2, .warmup = 0, .iterations = 2};
  job.env["STANDIN_BUSBW"] = "0.0001";
  double least_us = 4 * 10240;
  SECTION("no fault") {
    least_us = 10240;
  }
  SECTION("a host") {
    job.env["STANDIN_HOST_FAULT"] = "die:host7,slow:host1";
  }
  SECTION("a NIC") {
    job.env["STANDIN_HOST_FAULT"] = "slow-nic=mlx5_1:host1";
  }
  // Only a lower bound holds on a busy machine. A rank may start its clock late, so the bound is loose.
  for (const Outcome& outcome : job.run()) CHECK(outcome.rows.at(0).out_of_place.time_us > least_us / 2);
}

TEST_CASE("a host's fault fires in a sweep of one size, and a misspelt one is refused") {
  Job job;
  job.spec.sweep.max_bytes = job.spec.sweep.min_bytes;
  job.env["STANDIN_HOST_FAULT"] = "wrong:host1";
  const auto outcomes = job.run();
  CHECK(outcomes[0].rows.at(0).in_place.wrong == 0);
  CHECK(outcomes[1].rows.at(0).in_place.wrong == 1);
  CHECK(log_with(job, {{"STANDIN_HOST_FAULT", "silent:host0"}}).empty());
  job.hosts = 1;
  CHECK_THAT(log_with(job, {{"STANDIN_HOST_FAULT", "slwo:host1"}}), Mentions("is not KIND:HOST"));
  CHECK_THAT(log_with(job, {{"STANDIN_HOST_FAULT", "slow:host1"}}), Mentions("needs STANDIN_BUSBW"));
}

TEST_CASE("the log holds only what was asked for") {
  Job job;
  CHECK_THAT(log_with(job, {{"NCCL_DEBUG_SUBSYS", ""}}), Mentions("Init COMPLETE") && !Mentions("Algo"));
  CHECK_THAT(log_with(job, {{"NCCL_DEBUG_SUBSYS", "TUNING"}}), !Mentions("Init COMPLETE") && Mentions("Algo"));
  CHECK(log_with(job, {{"NCCL_DEBUG", "WARN"}}) == "NCCL version 2.28.9+cuda13.0\n");
  CHECK(log_with(job, {{"NCCL_DEBUG_FILE", "/dev/null"}}).empty());
  CHECK(log_with(job, {{"STANDIN_FAULT", "silent:0"}}).empty());
}

}  // namespace fabricgate::test
