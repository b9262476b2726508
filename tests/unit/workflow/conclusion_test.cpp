#include "workflow/localize/conclusion.hpp"

#include "support/catch.hpp"

using namespace fabricgate;

namespace {

// The journal of a finished search of six nodes, of which n0 is slow.
workflow::Journal searched(const config::Plugin& fabric) {
  workflow::Journal journal{
      .node_group = {.check = find_check("host-all-reduce-bw"), .selection = {.plugin = &fabric}}};
  journal.node_group.settings.max_bytes = 1024;
  for (int node = 0; node < 6; ++node) {
    journal.testbed.nodes.push_back({"n" + std::to_string(node)});
    journal.node_group.subjects.emplace_back();
    journal.nics.emplace_back();
  }
  for (workflow::search::Round round;
       !(round = workflow::search::plan_node_round(journal.testbed, journal.readings)).empty();) {
    ++journal.rounds;
    for (const workflow::search::Trial& trial : round) {
      const bool slow = std::ranges::count(trial.nodes, workflow::search::Node{0}) != 0;
      journal.readings.push_back({trial, journal.rounds, TrialOutcome::measured, slow ? 1.0 : 10.0});
      journal.details.emplace_back();
    }
  }
  return journal;
}

int describe(const char*, std::size_t, const fabricgate_host* host) {
  const std::string_view description = R"({"name": "mock", "class": "net"})";
  host->write(host->context, description.data(), description.size());
  return 0;
}

}  // namespace

TEST_CASE("a node is no longer faulty once its partners turn out to flap") {
  const config::Plugin fabric({.size = sizeof(fabricgate_plugin), .abi_version = 1, .describe = describe}, "mock.so");
  workflow::Journal journal = searched(fabric);
  const Localization steady = workflow::conclude_search(journal, {}).localization;
  REQUIRE(steady.faulty.size() == 1);
  CHECK(steady.faulty[0].node == "n0");

  for (std::size_t node = 1; node < 6; ++node) journal.nics[node].flaps = std::vector<LinkFlap>{{"eth0", 1, 1}};
  const Localization unsteady = workflow::conclude_search(journal, {}).localization;
  CHECK(unsteady.faulty.empty());
  CHECK(unsteady.commands.empty());
  CHECK(unsteady.undecided.size() == 6);
}

TEST_CASE("a node that fails a rail's trial by its own error is not healthy, though another pair clears the rail") {
  const config::Plugin fabric({.size = sizeof(fabricgate_plugin), .abi_version = 1, .describe = describe}, "mock.so");
  const auto undecided_after = [&](const Finding& finding) {
    workflow::Journal journal = searched(fabric);
    journal.readings.push_back({{TrialPurpose::leaf, {2, 3}, 0}, ++journal.rounds, TrialOutcome::failed});
    journal.details.push_back({.findings = {finding}});
    journal.readings.push_back({{TrialPurpose::leaf, {4, 5}, 0}, ++journal.rounds, TrialOutcome::measured, 5});
    journal.details.emplace_back();
    return workflow::conclude_search(journal, {}).localization.undecided;
  };
  CHECK(undecided_after({.id = "nccl.network-missing", .node = "n3"}) == std::vector<std::string>{"n3"});
  CHECK(undecided_after({.id = "nccl.network-missing"}).empty());
  CHECK(undecided_after({.id = "rank.hang", .node = "n3"}).empty());
}
