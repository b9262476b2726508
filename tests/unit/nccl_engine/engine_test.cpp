#include "engine/nccl/bench.hpp"
#include "job.hpp"
#include "support/catch.hpp"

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

bool is_witness(const Outcome& rank) {
  return rank.error == "rank.hang" || rank.error == "rank.peer-lost";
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

TEST_CASE("the smallest GPU ends the sweep of every rank") {
  Job job;
  job.env_of_rank[1] = {{"STANDIN_GPU_MEMORY", "20000"}};
  const auto ranks = job.run();
  require_clean(ranks, {1024, 4096});
  CHECK(ranks[0].reduced == 4096);
  CHECK(ranks[1].reduced == 4096);
}

TEST_CASE("the cap is that of nccl-tests, or what is free") {
  CHECK(largest_message({.free = 79 * gibibyte, .total = 80 * gibibyte}) == 25 * gibibyte);
  CHECK(largest_message({.free = 39 * gibibyte, .total = 40 * gibibyte}) == 12 * gibibyte);
  CHECK(largest_message({.free = 9 * gibibyte, .total = 80 * gibibyte}) == 2 * gibibyte);
  CHECK(largest_message({.free = 4 * gibibyte, .total = 80 * gibibyte}) == 0);
}

TEST_CASE("a size that is too slow gets fewer iterations") {
  Job job;
  job.spec.sweep.iterations = 1'000'000;
  job.spec.sweep.seconds_per_size = 0.001;
  job.stop_after_seconds = 10;
  require_clean(job.run(), {1024, 4096, 16384});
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
    CHECK(is_witness(rank));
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

TEST_CASE("the peer of a dead rank is a witness") {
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
  CHECK((is_witness(ranks[0]) || ranks[0].error == "rank.stopped"));
}

TEST_CASE("the toolkit's stub is not taken for a driver") {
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

TEST_CASE("the real NCCL, with no driver, gives an id and then fails to start") {
  if (!have_real_libraries()) return;
  Job job;
  job.libraries = {STUB_CUDA, REAL_NCCL};
  job.env["NCCL_SOCKET_IFNAME"] = "lo";
  const std::string answer = job.in_child([] {
    Communicator communicator;
    communicator.join(communicator.new_id(), 0, 1, Pulse());
    return "joined";
  });
  CHECK_THAT(answer, Mentions("nccl.init: ncclCommInitRank failed: unhandled cuda error"));
  CHECK_THAT(answer, Mentions("NCCL's last warning: Cuda failure"));
}

}  // namespace fabricgate::test
