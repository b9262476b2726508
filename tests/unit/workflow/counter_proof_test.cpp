#include "workflow/runner/counter_proof.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

TEST_CASE("NICs are compared only if the job should load them all alike") {
  using enum Collective;
  const auto loads_all = [](Engine engine, Collective collective, int local_ranks, std::uint64_t mebibytes = 64) {
    const RankSpec spec{
        .engine = engine, .ranks = 3 * local_ranks, .local_ranks = local_ranks, .collective = collective};
    const std::uint64_t rounded = buffers_for(collective, mebibytes << 20U, spec.ranks).bytes();
    return workflow::uses_every_nic(spec, {.gpus = {"gpu0", "gpu1"}}, rounded);
  };
  for (const Collective collective : {all_reduce, all_gather, reduce_scatter, alltoall, sendrecv}) {
    CHECK(loads_all(Engine::nccl, collective, 2) == (collective != sendrecv));
    CHECK(loads_all(Engine::host, collective, 1));
    CHECK_FALSE(loads_all(Engine::nccl, collective, 1));
    CHECK_FALSE(loads_all(Engine::nccl, collective, 2, 32));
  }
}
