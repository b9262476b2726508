// A run's transcript must read back to the verdict of that run, whatever its collective.
#include "cluster/fleet/transcript.hpp"

#include "judge/logs/collective.hpp"
#include "judge/logs/log_reader.hpp"
#include "judge/verdict/run_verdict.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

// Three hosts, so that the sizes are rounded. The last rank finds `wrong` values at each size.
Judgement read_back(Collective collective, std::uint64_t wrong) {
  static const config::Registry registry = config::load_plugins({PLUGIN_DIR});
  static const PatternSet watched = judge::watched_patterns(registry);
  const RankSpec spec{.ranks = 3, .sweep = {.min_bytes = 64, .max_bytes = 1U << 20U}, .collective = collective};
  cluster::JobRecord record;
  for (int index = 0; index < spec.ranks; ++index) {
    cluster::RankRecord rank{.host = "gpu0" + std::to_string(index), .process = 100, .done = true};
    rank.links = {{.peer = (index + 1) % spec.ranks, .sends = true, .provider = "tcp", .device = "eth0"}};
    for (const std::uint64_t size : sweep_sizes(spec.sweep)) {
      rank.measurements.push_back({.bytes = buffers_for(collective, size, spec.ranks).bytes(),
                                   .out_of_place = {.time_us = 25, .wrong = index == 2 ? wrong : 0},
                                   .in_place = {.time_us = 30}});
    }
    record.ranks.push_back(rank);
  }
  judge::LogReader reader(watched);
  reader.read_text(reader.add_source("transcript"),
                   cluster::transcript({.ranks = {3, {.launch = {.spec = spec}}}}, record));
  const std::vector<judge::Run> runs = reader.finish();
  REQUIRE(runs.size() == 1);
  CHECK(judge::collective_of(runs.front()) == collective);
  const judge::Criteria criteria{.check = check_for("net", Engine::host, collective),
                                 .fabric = &registry.find("socket", "the test")};
  return judge::judge_run(runs.front(), criteria, registry);
}

}  // namespace

TEST_CASE("the transcript of each collective reads back to its verdict") {
  for (const CollectiveTraits& traits : all_collectives()) {
    if (!traits.runs) continue;
    INFO(traits.words);
    const Judgement healthy = read_back(traits.collective, 0);
    CHECK_FALSE(healthy.has_error());
    CHECK_FALSE(healthy.lacks_evidence);
    CHECK(healthy.check.gated_bytes == buffers_for(traits.collective, 1U << 20U, 3).bytes());
    CHECK(healthy.check.latency.value().time_us == 25);
    CHECK(read_back(traits.collective, 7).findings.at(0).id == "data.wrong");
  }
}
