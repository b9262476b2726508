#include "judge/verdict/nics.hpp"

#include "support/catch.hpp"

using namespace fabricgate;
using judge::HostLog;
using judge::Progress;
using judge::Run;

namespace {

using Names = std::vector<std::string>;

// Hosts n0, n1 and so on, each with one rank that listed these NICs.
Run listing(const std::vector<Names>& lists) {
  Run run;
  for (const Names& nics : lists) {
    const int rank = static_cast<int>(run.host_logs.size());
    HostLog& host = run.host_logs["n" + std::to_string(rank)];
    host = {.ranks = {rank}, .all_ranks_known = true, .progress = Progress::connected, .port_list = Quote()};
    for (const std::string& nic : nics) host.ports.push_back({.device = nic, .number = 1});
  }
  return run;
}

std::vector<Finding> judged(const Run& run, const Names& on_n0, const Names& on_n1) {
  Judgement judgement;
  judge::judge_listed_nics(run, {.live = true, .nics = {{"n0", on_n0}, {"n1", on_n1}}}, judgement);
  return judgement.findings;
}

}  // namespace

TEST_CASE("a node's compute NIC that NCCL did not list names the node, unless all lack it") {
  const Names both{"a0", "a1"};
  const auto on_one = judged(listing({both, {"a0"}}), both, both);
  REQUIRE(on_one.size() == 1);
  CHECK(on_one[0].node == "n1");
  CHECK(on_one[0].device == "a1");

  const auto on_all = judged(listing({{"a0"}, {"a0"}}), both, both);
  REQUIRE(on_all.size() == 1);
  CHECK(on_all[0].severity == Severity::error);
  CHECK_FALSE(on_all[0].node);
  CHECK(on_all[0].device == "a1");
}

TEST_CASE("a node is not blamed when NCCL's port list cannot show its NICs") {
  const Names both{"a0", "a1"};
  CHECK(judged(listing({{"rail0"}, {"rail0"}}), both, both).empty());
  CHECK(judged(listing({{}, {}}), both, both).empty());

  Run unlike = listing({both, {"a0"}});
  unlike.host_logs["n0"].settings["NCCL_IB_HCA"] = "=a0:1,a1:1";
  unlike.host_logs["n1"].settings["NCCL_IB_HCA"] = "=a0:1";
  CHECK(judged(unlike, both, {"a0"}).empty());

  Run full = listing({{"a0"}, {"a0"}});
  for (auto& [name, host] : full.host_logs) host.list_is_full = true;
  CHECK(judged(full, both, both).empty());
  full.host_logs["n1"].unopened["a1"] = Quote();
  CHECK(judged(full, both, both).at(0).node == "n1");
}
