#include <set>

#include "mock_link.hpp"
#include "node/engines/host/paths.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using namespace fabricgate::node::host;
using fabricgate::testing::MockMesh;

TEST_CASE("an exchange delivers every block however the link refuses and delays") {
  const int ranks = GENERATE(2, 12);
  const std::size_t count = GENERATE(1U, 8U, 45U);
  CAPTURE(ranks, count);
  MockMesh mesh(ranks);
  std::atomic<std::uint64_t> wrong = 0;
  mesh.run([&](int rank, Poller& poller) {
    std::vector<float> input(count * ranks);
    std::vector<float> output(count * ranks);
    const auto block = [&](std::span<float> buffer, int index) { return buffer.subspan(index % ranks * count, count); };
    const node::Pattern pattern(Collective::alltoall, count, rank, ranks, 0);
    pattern.fill(input);
    Exchange exchange{.flow_length = count, .copies = {{.from = block(input, rank), .to = block(output, rank).data()}}};
    for (int ahead = 1; ahead < ranks; ++ahead) {
      exchange.sends.push_back({exchange.sends.size(), block(input, rank + ahead)});
      exchange.receives.push_back({exchange.receives.size(), block(output, rank + ranks - ahead)});
    }
    run_exchange(poller, exchange, {.shortest = 4, .longest = 8}, 3);
    wrong += pattern.count_wrong(output);
  });
  CHECK(wrong == 0);
  CHECK(mesh.lengths_agree());
  CHECK(mesh.wire(1, 0).delivered == 3 * ((count + 7) / 8));
}

TEST_CASE("a round-robin pairs every two hosts once, and rests at most one in a round") {
  const std::size_t count = GENERATE(2U, 3U, 4U, 5U, 8U, 33U);
  std::set<std::pair<std::size_t, std::size_t>> met;
  for (std::size_t round = 0; round < round_robin_rounds(count); ++round) {
    std::size_t resting = 0;
    for (std::size_t host = 0; host < count; ++host) {
      const std::size_t partner = partner_in_round(host, count, round);
      REQUIRE(partner_in_round(partner, count, round) == host);
      resting += partner == host ? 1 : 0;
      CHECK((partner == host || met.emplace(host, partner).second));
    }
    CHECK(resting == count % 2);
  }
  CHECK(met.size() == count * (count - 1));
}

TEST_CASE("the lanes' pieces cover each buffer exactly once") {
  const Collective collective = *find_collective(GENERATE(from_range(runnable_collectives())));
  const RankSpec spec{.rank = 1,
                      .ranks = 5,
                      .nics = std::vector<Nic>(3),
                      .collective = collective,
                      .cross_rail = GENERATE(false, true)};
  const Buffers buffers = buffers_for(collective, GENERATE(80U, 4004U), spec.ranks);
  std::vector<int> input(buffers.input);
  std::vector<int> output(buffers.output);
  for (std::size_t lane = 0; lane < 6; ++lane) {
    const Layout layout(spec, buffers.count, lane, 6);
    for (const auto& [pieces, uses] : {std::pair(layout.inputs(), &input), {layout.outputs(), &output}}) {
      for (const Piece& piece : pieces) {
        REQUIRE(piece.offset + piece.place.count <= layout.size());
        for (std::size_t index = 0; index < piece.place.count; ++index) ++uses->at(piece.place.first + index);
      }
    }
  }
  CHECK(input == std::vector(buffers.input, 1));
  CHECK(output == std::vector(buffers.output, 1));
}

TEST_CASE("across the rails, a lane has a channel to every NIC of every other rank") {
  RankSpec spec{.rank = 1, .ranks = 4, .nics = std::vector<Nic>(3), .collective = Collective::alltoall};
  CHECK(std::ranges::all_of(channels_of(spec, 2), [](const Channel& channel) { return channel.to.rail == 2; }));
  spec.cross_rail = true;
  std::set<Endpoint> reached;
  for (const Channel& channel : channels_of(spec, 2)) reached.insert(channel.to);
  CHECK(reached.size() == 9);
}
