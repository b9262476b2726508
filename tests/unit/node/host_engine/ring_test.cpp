#include "node/engines/host/ring.hpp"

#include "mock_link.hpp"
#include "node/engines/pattern.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using namespace fabricgate::node::host;
using fabricgate::testing::MockMesh;

namespace {

struct RingCase {
  Collective collective = Collective::all_reduce;
  int ranks = 0;
  std::size_t count = 0;
  bool in_place = false;
  std::size_t slot = 8;  // messages hold up to 8 floats, so a shorter slot makes the ring use the spare buffer
};

// Returns the number of wrong values across all the ranks.
std::uint64_t wrong_in_ring(MockMesh& mesh, const RingCase& job) {
  const CollectiveTraits& traits = traits_of(job.collective);
  const std::size_t size = job.collective == Collective::all_reduce ? job.count : job.count * job.ranks;
  std::atomic<std::uint64_t> wrong = 0;
  mesh.run([&](int rank, Poller& poller) {
    std::vector<float> scratch(Ring::scratch_slots * job.slot);
    std::vector<float> other(size);
    std::vector<float> output(size);
    const std::span<float> input = job.in_place ? output : other;
    const auto own_block = [&](std::span<float> buffer) { return buffer.subspan(rank * job.count, job.count); };
    const node::Pattern pattern(job.collective, job.count, rank, job.ranks, 0);
    pattern.fill(traits.splits_output ? own_block(input) : input);
    // Out of place, every repeat must give the same result, so a repeat that overwrites another's data is caught.
    Ring(poller, rank, job.ranks, {.shortest = 4, .longest = 8}, scratch)
        .run(job.collective, {.input = input, .output = output, .spare = job.in_place ? other : output},
             job.in_place ? 1 : 3);
    wrong += pattern.count_wrong(traits.splits_input ? own_block(output) : output);
  });
  return wrong;
}

}  // namespace

TEST_CASE("a ring's results are right however the link refuses and delays") {
  RingCase job{.collective = GENERATE(Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter)};
  job.ranks = GENERATE(2, 3, 7);
  job.count = GENERATE(0U, 1U, 6U, 49U);
  job.in_place = GENERATE(false, true);
  job.slot = GENERATE(8U, 1U);
  CAPTURE(name_of(job.collective), job.ranks, job.count, job.in_place, job.slot);
  MockMesh mesh(job.ranks);
  CHECK(wrong_in_ring(mesh, job) == 0);
  CHECK(mesh.lengths_agree());
}

TEST_CASE("a value that is corrupted on the wire is wrong on every rank that it reaches") {
  const auto [collective, wrong] = GENERATE(table<Collective, int>(
      {{Collective::all_reduce, 3}, {Collective::all_gather, 2}, {Collective::reduce_scatter, 1}}));
  MockMesh mesh(3);
  mesh.wire(0, 1).corrupted_message = 0;
  CHECK(wrong_in_ring(mesh, {.collective = collective, .ranks = 3, .count = 100, .in_place = true}) ==
        static_cast<std::uint64_t>(wrong));
}
