// The search with other collectives than all-reduce, and with trials that the CPU limited.
#include "fabricgate/text.hpp"
#include "simulated_search.hpp"
#include "support/catch.hpp"
#include "workflow/localize/resume.hpp"

using namespace fabricgate;
using workflow::SimulatedSearch;
using workflow::search::Trial;

namespace {

using Hosts = std::vector<std::string>;
using TrialTest = std::function<bool(const Trial&)>;

SimulatedSearch slow_where(const TrialTest& is_slow) {
  return {.speed = [=](const Trial& trial) { return is_slow(trial) ? 1.0 : 10.0; }};
}

bool has_n0(const Trial& trial) {
  return has(trial.nodes, 0U);
}

bool every_trial(const Trial&) {
  return true;
}

Conclusion outcome_of(const SimulatedSearch& search) {
  return workflow::conclude_search(search.run(), {});
}

auto count_of(const Conclusion& found, const std::string& id) {
  return std::ranges::count(found.result.findings, id, &Finding::id);
}

}  // namespace

TEST_CASE("a node whose slow trials the CPU limited is undecided, and its partners are healthy") {
  for (std::size_t nodes = 4; nodes <= 17; ++nodes) {
    CAPTURE(nodes);
    SimulatedSearch search = slow_where(has_n0);
    search.nodes = nodes;
    REQUIRE(outcome_of(search).localization.faulty.size() == 1);
    search.cpu_bound = every_trial;
    const Conclusion found = outcome_of(search);
    CHECK(found.result.verdict == Verdict::inconclusive);
    CHECK(found.localization.faulty.empty());
    REQUIRE(found.localization.undecided == Hosts{"n0"});
    CHECK(contains(found.localization.doubts[0].reason, "the CPU set"));
  }
}

TEST_CASE("trials that the CPU limited clear their nodes if they are as fast as the rest, with one note") {
  SimulatedSearch search{.nodes = 8, .leaves = 2, .soak_rounds = 3};
  const Conclusion plain = outcome_of(search);
  search.cpu_bound = every_trial;
  const Conclusion limited = outcome_of(search);
  CHECK(limited.result.verdict == Verdict::pass);
  CHECK(limited.localization.trials.size() == plain.localization.trials.size());
  CHECK(count_of(plain, "speed.cpu-bound") == 0);
  CHECK(count_of(limited, "speed.cpu-bound") == 1);
}

TEST_CASE("a slow NIC is still found where the CPU limits every healthy trial") {
  const auto uses_the_nic = [](const Trial& trial) {
    return has_n0(trial) && trial.nodes.size() > 1 && trial.rail.value_or(1) == 1;
  };
  SimulatedSearch search = slow_where(uses_the_nic);
  search.cpu_bound = std::not_fn(uses_the_nic);
  const Localization found = outcome_of(search).localization;
  REQUIRE(found.faulty.size() == 1);
  CHECK(found.faulty[0].nic == "eth1");
  CHECK(found.undecided.empty());
}

TEST_CASE("a fleet that the CPU holds below the floor does not fail") {
  SimulatedSearch search{.floor_gbs = 20};
  REQUIRE(count_of(outcome_of(search), "localize.all-slow") == 1);
  search.cpu_bound = every_trial;
  const Conclusion found = outcome_of(search);
  CHECK(found.result.verdict == Verdict::inconclusive);
  CHECK(found.localization.undecided.size() == 6);
  CHECK(contains(found.localization.doubts[5].reason, "the CPU set"));
}

TEST_CASE("no later stage blames a part for a trial that the CPU limited") {
  const std::map<std::string, TrialTest> faults{
      {"rail", [](const Trial& trial) { return trial.rail == 1U; }},
      {"uplink", [](const Trial& trial) { return (trial.nodes.front() < 4) != (trial.nodes.back() < 4); }},
      {"fabric", [](const Trial& trial) { return trial.purpose == TrialPurpose::together; }},
      {"soak", [](const Trial& trial) { return trial.purpose == TrialPurpose::soak && has_n0(trial); }}};
  for (const auto& [name, is_slow] : faults) {
    CAPTURE(name);
    SimulatedSearch search = slow_where(is_slow);
    search.nodes = 12;
    search.leaves = 3;
    search.soak_rounds = 6;
    REQUIRE(outcome_of(search).result.verdict == Verdict::fail);
    search.cpu_bound = is_slow;
    const Conclusion found = outcome_of(search);
    CHECK(found.result.verdict == Verdict::inconclusive);
    CHECK(found.localization.faulty.empty());
  }
}

TEST_CASE("isolated rails blame no node, and are given as the reason") {
  SimulatedSearch search{.check = "host-alltoall-bw", .cross_rail = true};
  search.errors = [](const Trial&, std::size_t) {
    return std::vector{Finding{.id = "rails.isolated", .severity = Severity::warning}};
  };
  const Conclusion found = outcome_of(search);
  CHECK(found.result.verdict == Verdict::inconclusive);
  CHECK(count_of(found, "rails.isolated") == 1);
  REQUIRE(found.localization.doubts.size() == 6);
  for (const Doubt& doubt : found.localization.doubts) CHECK(contains(doubt.reason, "between the rails"));
}

TEST_CASE("a dead path between two good nodes blames neither") {
  SimulatedSearch search{.check = "host-alltoall-bw"};
  search.errors = [](const Trial& trial, std::size_t) {
    return has_n0(trial) && has(trial.nodes, 1U) ? std::vector{Finding{.id = "path.dead"}} : std::vector<Finding>();
  };
  const Conclusion found = outcome_of(search);
  CHECK(found.result.verdict != Verdict::pass);
  CHECK(found.localization.faulty.empty());
  CHECK(count_of(found, "path.dead") == 1);
}

TEST_CASE("NCCL's send-receive clears no node that has NICs which it did not use") {
  SimulatedSearch search = slow_where(has_n0);
  search.check = "nccl-sendrecv-bw-net";
  search.busy_rails = {1};
  const Localization found = outcome_of(search).localization;
  CHECK(found.faulty.size() == 1);
  CHECK(found.healthy.empty());
  REQUIRE(found.doubts.size() == 5);
  CHECK(contains(found.doubts[0].reason, "only one of its 2 NICs"));

  search.check = "host-sendrecv-bw";
  search.busy_rails = {0, 1};
  CHECK(outcome_of(search).localization.healthy.size() == 5);
}

TEST_CASE("all the nodes together need reach only what the collective can on that many nodes") {
  const auto verdict = [](const char* check, double pair_gbs, double together_gbs) {
    SimulatedSearch search{.nodes = 10, .check = check, .ranks_per_node = 8, .floor_gbs = 0.8 * pair_gbs};
    search.speed = [=](const Trial& trial) {
      return trial.purpose == TrialPurpose::together ? together_gbs : pair_gbs;
    };
    return outcome_of(search).result.verdict;
  };
  // These are published figures of one healthy cluster, on 2 and on 10 nodes.
  CHECK(verdict("nccl-alltoall-bw-net", 92, 50.4) == Verdict::pass);
  CHECK(verdict("nccl-sendrecv-bw-net", 45.9, 15.2) == Verdict::pass);
  CHECK(verdict("nccl-alltoall-bw-net", 92, 30) == Verdict::fail);
  CHECK(verdict("nccl-all-reduce-bw-net", 92, 50.4) == Verdict::fail);
}

TEST_CASE("a ticket, a drain command and a retest have the search's collective") {
  SimulatedSearch search = slow_where(has_n0);
  search.check = "host-alltoall-bw";
  search.cross_rail = true;
  const Localization found = outcome_of(search).localization;
  REQUIRE(found.faulty.size() == 1);
  CHECK(contains(join(found.faulty[0].ticket), "busbw of a cross-rail all-to-all"));
  CHECK(contains(found.commands[0], "slow cross-rail all-to-all"));

  const auto same = workflow::flags_to_resume(found, [](const std::string&) { return false; });
  CHECK(same.at("check") == "host-alltoall-bw");
  CHECK(same.contains("cross-rail"));
  const auto on_gpus = workflow::flags_to_resume(found, [](const std::string& flag) { return flag == "engine"; });
  CHECK(on_gpus.at("collective") == "alltoall");
  CHECK_NOTHROW(workflow::require_same_collective(found, "a.json", {Collective::alltoall}, true));
  CHECK_THROWS(workflow::require_same_collective(found, "a.json", {Collective::all_reduce}, false));
}
