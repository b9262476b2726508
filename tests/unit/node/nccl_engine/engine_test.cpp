#include <fstream>
#include <sstream>

#include "job.hpp"
#include "model/protocol/gpu_vendor.hpp"
#include "node/engines/nccl/gpu_benchmark.hpp"
#include "support/catch.hpp"
#include "support/idle_control.hpp"

namespace fabricgate::test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t gibibyte = 1024 * mebibyte;

void require_clean(const std::vector<Outcome>& ranks, const std::vector<std::uint64_t>& sizes) {
  for (const Outcome& rank : ranks) {
    INFO(rank.message);
    REQUIRE(rank.error.empty());
    std::vector<std::uint64_t> measured;
    for (const Measurement& row : rank.rows) {
      measured.push_back(row.bytes);
      CHECK(row.out_of_place.wrong + row.in_place.wrong == 0);
      CHECK(std::min(row.out_of_place.time_us, row.in_place.time_us) > 0);
    }
    CHECK(measured == sizes);
  }
}

bool reports_peer_failure(const Outcome& rank) {
  return rank.error == "rank.hang" || rank.error == "rank.peer-lost";
}

// Counts the all-reduces of this size in the log. Only rank 0 logs them.
int operations_of(const Outcome& rank, std::uint64_t bytes) {
  const std::string line = "AllReduce: " + std::to_string(bytes) + " Bytes";
  int count = 0;
  for (auto at = rank.log.find(line); at != std::string::npos; at = rank.log.find(line, at + 1)) ++count;
  return count;
}

// Makes the job load copies of its libraries in which these functions are renamed, so that they seem to be missing.
void hide_calls(Job& job, const std::vector<std::string>& calls) {
  for (std::string& library : job.libraries) {
    std::string bytes = (std::ostringstream() << std::ifstream(library).rdbuf()).str();
    for (const std::string& call : calls) {
      for (std::size_t at = 0; (at = bytes.find(call + '\0', at)) != std::string::npos;) bytes[at] = 'X';
    }
    library = job.folder() / std::filesystem::path(library).filename();
    std::ofstream(library) << bytes;
  }
}

bool have_real_libraries() {
  const bool found = std::filesystem::exists(STUB_CUDA) && std::filesystem::exists(REAL_NCCL);
  if (!found) WARN("skipped: the CUDA Toolkit's stub libcuda or the real libnccl is not installed");
  return found;
}

}  // namespace

TEST_CASE("every rank measures and checks every size") {
  Job job;
  job.spec.local_ranks = 2;
  const auto ranks = job.run();
  require_clean(ranks, {1024, 4096, 16384});
  CHECK(ranks[3].identity == "1|0000:1c:00|Stand-in H100|NCCL 2.28.9");
  CHECK(ranks[3].reduced == 0);
  CHECK_THAT(ranks[3].log, Mentions("Destroy COMPLETE"));
  CHECK_THAT(ranks[0].log, Mentions("AllReduce: 16384 Bytes -> Algo RING"));
  CHECK_FALSE(job.left_files_behind());
}

TEST_CASE("sums are right beyond the pattern's period and the pinned buffer") {
  Job job;
  job.hosts = GENERATE(1, 3);
  job.spec.sweep = {.min_bytes = 4, .max_bytes = 20 * mebibyte, .factor = 2100, .warmup = 0, .iterations = 1};
  require_clean(job.run(), {4, 8400, 17640000});
}

TEST_CASE("every block is right beyond the pattern's period and the pinned buffer") {
  Job job;
  job.hosts = 3;
  job.spec.collective = GENERATE(Collective::all_gather, Collective::reduce_scatter, Collective::alltoall);
  job.spec.sweep = {.min_bytes = 64, .max_bytes = 20 * mebibyte, .factor = 280'000, .warmup = 0, .iterations = 1};
  require_clean(job.run(), {48, 17'919'984});
}

TEST_CASE("a wrong element is counted in place too, unless the collective has no result there") {
  Job job;
  job.spec.collective =
      GENERATE(Collective::all_gather, Collective::reduce_scatter, Collective::alltoall, Collective::sendrecv);
  job.spec.sweep.seconds_per_size = GENERATE(0, 1e-9);
  job.env["NCCL_COMM_BLOCKING"] = GENERATE("0", "1");
  job.env["STANDIN_FAULT"] = "wrong:1";
  const auto ranks = job.run();
  require_clean({ranks[0]}, {1024, 4096, 16384});
  CHECK(ranks[1].rows.at(1).out_of_place.wrong == 1);
  CHECK(ranks[1].rows.at(1).in_place.wrong == (traits_of(job.spec.collective).point_to_point ? 0 : 1));
  CHECK(ranks[1].rows.at(2).out_of_place.wrong + ranks[1].rows.at(2).in_place.wrong == 0);
}

TEST_CASE("sends and receives connect no ring, not even for the barrier") {
  Job job;
  job.hosts = 3;
  job.spec.collective = GENERATE(Collective::alltoall, Collective::sendrecv);
  for (const Outcome& rank : job.run()) {
    CHECK_THAT(rank.log, Mentions("/Shared"));
    CHECK_THAT(rank.log, !Mentions("/0 : "));
  }
}

TEST_CASE("the sweep ends before a size at which one operation would take too long") {
  Job job;
  job.hosts = 3;
  job.spec.collective = Collective::alltoall;
  job.spec.sweep = {
      .min_bytes = 1024, .max_bytes = mebibyte, .factor = 1024, .seconds_per_size = 0.01, .seconds_per_operation = 1};
  job.env["STANDIN_BUSBW"] = "0.0001";  // the second size would take 7 s
  const auto ranks = job.run();
  require_clean(ranks, {1008});
  CHECK(ranks[0].reduced == 1024);
}

TEST_CASE("a collective needs only its own calls") {
  Job job;
  hide_calls(job, {"ncclAllGather", "ncclReduceScatter", "ncclSend", "ncclRecv", "ncclGroupStart", "ncclGroupEnd"});
  require_clean(job.run(), {1024, 4096, 16384});
  job.spec.collective = Collective::all_gather;
  CHECK(job.run()[0].message == "libnccl.so.2 has no ncclAllGather");
}

TEST_CASE("a group is closed even if one of its calls fails") {
  const std::string answer = Job().in_child([] {
    const auto runtime = node::load_runtime(built_in_vendor().gpus.libraries);
    node::GpuRuntime& gpu = *runtime;
    gpu.open(0);
    const auto buffer = gpu.allocate(8);
    const node::Heartbeat heartbeat;
    node::Communicator communicator(Collective::sendrecv, built_in_vendor().gpus.libraries);
    communicator.join(communicator.new_id(), 0, 1, heartbeat);
    std::string refusal;
    try {
      communicator.queue(std::array{node::Transfer{.to = 7, .input = buffer}}, 1, gpu.stream(), heartbeat);
    } catch (const std::exception& error) {
      refusal = error.what();
    }
    communicator.queue(buffer, buffer + 4, 1, gpu.stream(), heartbeat);
    return refusal + (gpu.idle() ? "; the next group was not launched" : "");
  });
  CHECK_THAT(answer, Mentions("ncclSend failed: invalid argument"));
  CHECK_THAT(answer, !Mentions("not launched"));
}

TEST_CASE("the smallest GPU ends the sweep of every rank") {
  Job job;
  job.env_of_rank[1] = {{"STANDIN_GPU_MEMORY", "20000"}};
  const auto ranks = job.run();
  require_clean(ranks, {1024, 4096});
  CHECK(ranks[0].reduced == 4096);
  CHECK(ranks[1].reduced == 4096);
}

TEST_CASE("the cap is that of nccl-tests, or what is free") {
  CHECK(node::largest_message({.free = 79 * gibibyte, .total = 80 * gibibyte}) == 25 * gibibyte);
  CHECK(node::largest_message({.free = 39 * gibibyte, .total = 40 * gibibyte}) == 12 * gibibyte);
  CHECK(node::largest_message({.free = 9 * gibibyte, .total = 80 * gibibyte}) == 2 * gibibyte);
  CHECK(node::largest_message({.free = 4 * gibibyte, .total = 80 * gibibyte}) == 0);
}

TEST_CASE("a size gets all its iterations if there is no budget, or they fit it") {
  Job job;
  job.spec.sweep.seconds_per_size = GENERATE(0, 3600);
  const auto ranks = job.run();
  require_clean(ranks, {1024, 4096, 16384});
  // Three to warm up. Then, for each placement, one untimed, five timed and one checked.
  CHECK(operations_of(ranks[0], 16384) == 3 + 2 * (1 + 5 + 1));
}

TEST_CASE("a size that is too slow gets fewer iterations") {
  Job job;
  job.spec.sweep = {.min_bytes = 1024, .max_bytes = 1024, .iterations = 1'000'000, .seconds_per_size = 0.2};
  job.env["STANDIN_BUSBW"] = "0.0001";  // an operation takes 10 ms or more
  const auto ranks = job.run();
  require_clean(ranks, {1024});
  // At most ten are timed for each placement. The three barriers have this size too.
  CHECK(operations_of(ranks[0], 1024) <= 5 + 2 * (1 + 10 + 1) + 3);
}

TEST_CASE("a size that is too slow to repeat runs once for each placement, and is still timed and checked") {
  Job job;
  job.spec.sweep.seconds_per_size = 0.02;
  job.env["STANDIN_BUSBW"] = "0.0001";
  job.env["STANDIN_FAULT"] = "wrong:1";
  const auto ranks = job.run();
  require_clean({ranks[0]}, {1024, 4096, 16384});
  CHECK(operations_of(ranks[0], 4096) == 2);
  CHECK(operations_of(ranks[0], 16384) == 2);
  CHECK(std::min(ranks[0].rows[2].out_of_place.time_us, ranks[0].rows[2].in_place.time_us) >= 163840);
  REQUIRE(ranks[1].rows.size() == 3);
  CHECK(ranks[1].rows[1].out_of_place.wrong == 1);
  CHECK(ranks[1].rows[1].in_place.wrong == 1);
}

TEST_CASE("every step, and the clean-up after a failed one, runs on one thread") {
  const std::string steps_seen = Job().in_child([] {
    thread_local int steps = 0;
    const testing::IdleControl control;
    node::Watchdog watchdog(control, node::Seconds(60));
    watchdog.run("counting", node::WaitsFor::peers, [](node::Heartbeat&) { ++steps; });
    try {
      watchdog.run("failing", node::WaitsFor::peers,
                   [](node::Heartbeat&) { throw std::runtime_error(std::to_string(++steps)); });
    } catch (const std::runtime_error&) {
      watchdog.clean_up([] { ++steps; });
    }
    return watchdog.run("reading", node::WaitsFor::peers, [](node::Heartbeat&) { return std::to_string(steps); });
  });
  CHECK(steps_seen == "3");
}

TEST_CASE("a library that lacks a call is named, with the call") {
  const auto [call, id, library] = GENERATE(table<std::string, std::string, std::string>({
      {"cuMemsetD32Async", "gpu.driver", "libcuda.so.1"},
      {"ncclCommGetAsyncError", "library.missing", "libnccl.so.2"},
  }));
  Job job;
  hide_calls(job, {call});
  for (const Outcome& rank : job.run()) {
    CHECK(rank.error == id);
    CHECK(rank.message == library + " has no " + call);
  }
}

TEST_CASE("the calls that only explain or tidy up a failure may be missing") {
  Job job;
  hide_calls(job, {"ncclGetErrorString", "ncclGetLastError", "ncclCommAbort"});
  require_clean(job.run(), {1024, 4096, 16384});
  job.env["NCCL_ALGO"] = "NVLSTree";
  job.hosts = 1;
  job.spec.local_ranks = 2;
  const Outcome rank = job.run()[0];
  CHECK(rank.error == "nccl.error");
  CHECK(rank.message == "ncclAllReduce failed: NCCL error 5");
}

TEST_CASE("a driver that cannot explain an error still gives its number") {
  Job job;
  job.libraries = {STANDIN_CUDA};
  hide_calls(job, {"cuGetErrorString"});
  job.env["STANDIN_GPUS"] = "0";
  const Outcome rank = job.run()[0];
  CHECK(rank.error == "gpu.absent");
  CHECK_THAT(rank.message, Mentions("unknown error (CUDA error 100)"));
}

TEST_CASE("NCCL's version reads right on both sides of 2.9") {
  CHECK(node::nccl_version_text(2708) == "2.7.8");
  CHECK(node::nccl_version_text(20906) == "2.9.6");
  CHECK(node::nccl_version_text(23007) == "2.30.7");
}

TEST_CASE("one wrong element is counted at its rank and size") {
  Job job;
  job.env["STANDIN_FAULT"] = "wrong:1";
  const auto ranks = job.run();
  require_clean({ranks[0]}, {1024, 4096, 16384});
  REQUIRE(ranks[1].rows.size() == 3);
  for (const Measurement& row : ranks[1].rows) {
    CHECK(row.out_of_place.wrong == (row.bytes == 4096 ? 1 : 0));
    CHECK(row.in_place.wrong == (row.bytes == 4096 ? 1 : 0));
  }
}

TEST_CASE("a hung stream is aborted, and no rank takes the blame") {
  Job job;
  job.spec.hang_seconds = 1.5;
  job.env["STANDIN_FAULT"] = "hang:1";
  const auto ranks = job.run();
  CHECK((ranks[0].error == "rank.hang" || ranks[1].error == "rank.hang"));
  for (const Outcome& rank : ranks) {
    CHECK(reports_peer_failure(rank));
    CHECK(rank.rows.size() == 1);
    CHECK_THAT(rank.log, Mentions("Abort COMPLETE"));
  }
}

TEST_CASE("a frozen peer is a hang, and so is one that never finishes init") {
  Job job;
  job.spec.hang_seconds = 1.5;
  const bool in_init = GENERATE(false, true);
  job.env["STANDIN_FAULT"] = in_init ? "init-hang:1" : "freeze:1";
  const auto ranks = job.run();
  CHECK(ranks[0].error == "rank.hang");
  CHECK_THAT(ranks[0].message, Mentions(in_init ? "starting NCCL" : "reducing 4096 bytes"));
  CHECK(ranks[1].error == (in_init ? "rank.hang" : "killed"));
  CHECK_FALSE(job.left_files_behind());
}

TEST_CASE("a stop ends a rank that waits, in init or on its stream") {
  Job job;
  job.stop_after_seconds = 1;
  job.env["STANDIN_FAULT"] = GENERATE("init-hang:1", "freeze:1");
  CHECK(job.run()[0].error == "rank.stopped");
}

TEST_CASE("the peer of a dead rank reports rank.peer-lost") {
  Job job;
  job.env["STANDIN_FAULT"] = "die:0";
  const auto ranks = job.run();
  CHECK(ranks[0].error == "killed");
  CHECK(ranks[1].error == "rank.peer-lost");
  CHECK_THAT(ranks[0].log, Mentions("Init COMPLETE"));
}

TEST_CASE("an asynchronous error carries NCCL's warning") {
  Job job;
  job.env["STANDIN_FAULT"] = "error:1";
  const auto ranks = job.run();
  CHECK(ranks[0].error == "rank.peer-lost");
  CHECK(ranks[1].error == "rank.peer-lost");
  CHECK_THAT(ranks[1].message, Mentions("IBV_WC_RETRY_EXC_ERR(12)"));
  CHECK_THAT(ranks[1].log, Mentions("NCCL WARN NET/IB: Got completion"));
}

TEST_CASE("a rank names what its own node lacks") {
  struct Case {
    Env env;
    std::string id;
    std::string text;
  };
  const Case lack = GENERATE(values<Case>({
      {{{"STANDIN_GPUS", "0"}}, "gpu.absent", "no CUDA-capable device"},
      {{{"STANDIN_GPUS", "1"}}, "gpu.absent", "needs GPU 1"},
      {{{"STANDIN_GPU_MEMORY", "2000"}}, "gpu.memory", "2000 bytes free"},
      {{{"NCCL_NET", "IB"}}, "nccl.init", "Failed to initialize any NET plugin"},
      {{{"NCCL_ALGO", "NVLSTree"}}, "nccl.error", "no algorithm/protocol available"},
  }));
  Job job;
  job.hosts = 1;
  job.spec.local_ranks = 2;
  job.stop_after_seconds = 1.5;
  job.env_of_rank[1] = lack.env;
  const auto ranks = job.run();
  CHECK(ranks[1].error == lack.id);
  CHECK_THAT(ranks[1].message, Mentions(lack.text));
  CHECK((reports_peer_failure(ranks[0]) || ranks[0].error == "rank.stopped"));
}

TEST_CASE("the toolkit's stub is not taken for a driver", "[nvidia]") {
  if (!have_real_libraries()) return;
  Job job;
  job.hosts = 1;
  job.libraries = {STUB_CUDA, REAL_NCCL};
  job.env["NCCL_SOCKET_IFNAME"] = "lo";
  const Outcome rank = job.run()[0];
  CHECK(rank.error == "gpu.driver");
  CHECK_THAT(rank.message, Mentions("stub"));
  CHECK(rank.rows.empty());
}

TEST_CASE("the real NCCL, with no driver, gives an id and then fails to start", "[nvidia]") {
  if (!have_real_libraries()) return;
  Job job;
  job.libraries = {STUB_CUDA, REAL_NCCL};
  job.env["NCCL_SOCKET_IFNAME"] = "lo";
  const std::string answer = job.in_child([] {
    node::Communicator communicator(Collective::all_reduce, built_in_vendor().gpus.libraries);
    communicator.join(communicator.new_id(), 0, 1, node::Heartbeat());
    return "joined";
  });
  CHECK_THAT(answer, Mentions("nccl.init: ncclCommInitRank failed: unhandled cuda error"));
  CHECK_THAT(answer, Mentions("NCCL's last warning: Cuda failure"));
}

}  // namespace fabricgate::test
