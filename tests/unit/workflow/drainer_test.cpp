#include "workflow/localize/drainer.hpp"

#include "fabricgate/text.hpp"
#include "support/catch.hpp"
#include "workflow/localize/removal.hpp"

namespace fabricgate::workflow {
namespace {

using DrainedNames = std::vector<std::string>;

// A scheduler that keeps its nodes in a map.
struct MockCluster : cluster::Launcher, cluster::Scheduler {
  std::map<std::string, cluster::Outage> outages;
  cluster::TextByNode refusals;
  bool answers = true;

  std::vector<Finding> start(const plan::Request&, cluster::Fleet&, Clock::time_point) override { return {}; }
  cluster::Scheduler* scheduler(const plan::Request&) override { return this; }
  std::string name() const override { return "slurm"; }
  void require_permission() override {}
  void admit_for_retest(const std::map<std::string, cluster::Outage>&) override {}

  std::map<std::string, cluster::Outage> read_outages() override {
    if (!answers) throw Error("drain.failed", "no answer");
    return outages;
  }
  cluster::TextByNode drain(const cluster::TextByNode& reasons) override {
    for (const auto& [node, reason] : reasons) {
      if (!refusals.contains(node)) outages[node] = {.reason = reason, .ours = true};
    }
    return refusals;
  }
  cluster::TextByNode resume(const DrainedNames& nodes) override {
    for (const std::string& node : nodes) outages.erase(node);
    return {};
  }
};

// A finished search of eight nodes, in which n1 and n2 are faulty and n3 is undecided.
struct DrainCase {
  MockCluster cluster;
  DrainOptions options{.enabled = true};
  std::optional<std::set<std::string>> suspects;
  Result launch;
  Result result;
  Localization found{.complete = true,
                     .healthy = {"n4", "n5", "n6", "n7", "n8"},
                     .faulty = {{.node = "n1", .nic = "mlx5_1"}, {.node = "n2"}},
                     .undecided = {"n3"}};
  std::string announced;

  // Returns the nodes that are out of service afterwards.
  DrainedNames run() {
    const config::Registry registry;
    Drainer drainer(options, suspects, [this](const std::string& line) { announced += line; });
    drainer.prepare(cluster, {.registry = registry, .choices = {registry, {}, "", {}}});
    drainer.act(launch, result, found);
    DrainedNames nodes;
    for (const auto& [node, outage] : cluster.outages) nodes.push_back(node);
    return nodes;
  }

  bool reports(const std::string& id) const { return std::ranges::count(result.findings, id, &Finding::id) != 0; }
};

TEST_CASE_METHOD(DrainCase, "--drain takes out the faulty nodes, and no undecided one") {
  CHECK(run() == DrainedNames{"n1", "n2"});
  CHECK(cluster.outages["n1"].reason == "fabricgate: NIC mlx5_1");
  CHECK(found.drained == DrainedNames{"n1", "n2"});
  CHECK(found.commands.empty());
}

TEST_CASE_METHOD(DrainCase, "--drain changes nothing on too many faults, or on half the evidence") {
  suspects = {"n1", "n4"};
  cluster.outages["n4"] = {.ours = true};
  SECTION("over the stated limit") {
    options.most_nodes = 1;
  }
  SECTION("over the default limit") {
    found.healthy.pop_back();
  }
  SECTION("unfinished") {
    found.complete = false;
  }
  SECTION("after an error") {
    launch.record(Verdict::error);
  }
  SECTION("with no node tested") {
    found.carried_over = {"n1", "n2", "n3", "n4", "n5", "n6", "n7", "n8"};
  }
  CHECK(run() == DrainedNames{"n4"});
  CHECK(reports("drain.skipped"));
  CHECK(found.commands.size() == 2);
  CHECK(suspects_in(found).contains("n4"));
}

TEST_CASE_METHOD(DrainCase, "somebody else's reason is never overwritten, by --drain or by its commands") {
  cluster.outages["n2"] = {.reason = "bad fan"};
  run();
  CHECK(cluster.outages["n2"].reason == "bad fan");
  CHECK(found.drained == DrainedNames{"n1"});
  CHECK(found.commands.empty());
  CHECK(reports("drain.not-ours"));
}

TEST_CASE("the default of --max-drain is a quarter of the nodes, from 1 to 4") {
  CHECK(default_drain_limit(3) == 1);
  CHECK(default_drain_limit(12) == 3);
  CHECK(default_drain_limit(512) == 4);
}

TEST_CASE_METHOD(DrainCase, "only a cleared suspect that bears our reason is resumed") {
  suspects = {"n3", "n4", "n5", "n6", "n7"};
  found.faulty.clear();
  for (const char* node : {"n3", "n4", "n6", "n7", "n8"}) cluster.outages[node] = {.ours = true};
  cluster.outages["n5"] = {.reason = "bad fan"};
  found.carried_over = {"n6"};
  launch.add({{.id = "nic.absent", .node = "n7"}});
  CHECK(run() == DrainedNames{"n3", "n5", "n6", "n7", "n8"});
  CHECK(found.resumed == DrainedNames{"n4"});
}

TEST_CASE_METHOD(DrainCase, "a node that could not be drained keeps its command, and the verdict stands") {
  result.record(Verdict::fail);
  SECTION("the scheduler refuses one") {
    cluster.refusals = {{"n2", "denied"}};
    CHECK(run() == DrainedNames{"n1"});
  }
  SECTION("the scheduler does not answer") {
    cluster.answers = false;
    CHECK(run().empty());
  }
  CHECK(reports("drain.failed"));
  CHECK(result.verdict == Verdict::fail);
  CHECK(found.commands.size() + found.drained.size() == 2);
  CHECK(contains(found.commands.back(), "NodeName=n2"));
}

TEST_CASE_METHOD(DrainCase, "a retest says at once that a drained node does not respond") {
  cluster.outages["n1"] = {.ours = true, .responds = false};
  suspects = std::set<std::string>{"n1"};
  CHECK_THROWS_AS(run(), Error);
  suspects->insert("n2");
  run();
  CHECK(announced.starts_with("n1 is not responding"));
}

TEST_CASE("the reason of a node that failed no pair says what is wrong with its part") {
  CHECK(drain_reason({.repair = Repair{.part = "GPUs", .cause = "7 of 8 are present"}}) ==
        "fabricgate: GPUs, 7 of 8 are present");
}

TEST_CASE("a reason names the part, and stays one line of plain text") {
  FaultyNode fault{.node = "n1", .intermittent = true, .repair = Repair{.part = "GPU \"0\"\n$(id)"}};
  CHECK(drain_reason(fault) == "fabricgate: GPU ?0??$(id), intermittent");
  CHECK(removal_commands({fault}, "kubernetes") ==
        DrainedNames{R"(kubectl annotate --overwrite node n1 fabricgate.io/cordon-reason=)"
                     R"("fabricgate: GPU ?0??\$(id), intermittent")",
                     "kubectl cordon n1"});
}

}  // namespace
}  // namespace fabricgate::workflow
