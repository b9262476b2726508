// The engine's tests are worth only as much as the stand-ins are strict.
#include <cuda.h>
#include <dlfcn.h>
#include <nccl.h>

#include <array>
#include <bit>

#include "job.hpp"
#include "support/catch.hpp"

// The extra step lets cuda.h add the version to a name.
#define SYMBOL_OF(function) #function
#define API(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_DEFAULT, SYMBOL_OF(function)))
// Catch2 cannot see into a child process, so a broken expectation comes back as text.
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

std::string log_with(Job& job, const Env& env, int rank = 0) {
  job.env_of_rank = {{0, env}, {1, env}};
  return job.run()[rank].log;
}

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
  CHECK_THAT(log_with(job, {{"STANDIN_FAULT", "socket:1"}, {"NCCL_NET", "IB"}}, 1), Mentions("via NET/Socket/0"));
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

TEST_CASE("a host's fault strikes in a sweep of one size, and a misspelt one is refused") {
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
