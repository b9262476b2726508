#include "cluster/fleet/causes.hpp"

#include "cluster/fleet/transcript.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

cluster::JobRecord failing(const std::vector<std::string>& ids) {
  cluster::JobRecord record;
  for (const std::string& id : ids) {
    if (!id.empty()) record.failure_order.push_back(record.ranks.size());
    record.ranks.push_back({.host = "n" + std::to_string(record.ranks.size()), .exit_status = 1});
    if (!id.empty()) record.ranks.back().failure = Finding{.id = id};
  }
  return record;
}

}  // namespace

TEST_CASE("a rank that died is the cause, even if another rank reported an error first") {
  cluster::JobRecord record = failing({"nccl.error", "rank.peer-lost", ""});
  record.ranks[2].ended_by_itself = true;
  const auto causes = cluster::find_causes(record);
  REQUIRE(causes.size() == 1);
  CHECK(causes[0].id == "rank.died");
  CHECK(causes[0].node == "n2");
  CHECK(causes[0].consequences.size() == 2);
}

TEST_CASE("a communication error blames no node, and a GPU error blames its own node") {
  CHECK_FALSE(cluster::find_causes(failing({"nccl.error", "rank.stopped"})).at(0).node);
  CHECK_FALSE(cluster::find_causes(failing({"rank.hang", "rank.hang"})).at(0).node);
  CHECK(cluster::find_causes(failing({"rank.hang", "gpu.error"})).at(0).node == "n1");
}

TEST_CASE("a row has the slowest rank's time and every rank's wrong values") {
  cluster::JobRecord record;
  record.ranks.push_back({.measurements = {{1000, {1, 2}, {1, 0}}, {2000, {1, 0}, {1, 0}}}});
  record.ranks.push_back({.measurements = {{1000, {4, 3}, {1, 0}}}});
  const std::string text = cluster::transcript({.ranks = {2, {.launch = {.spec = {.ranks = 2}}}}}, record);
  CHECK_THAT(text, Mentions("4        0.25        0.25      5"));
  CHECK_THAT(text, !Mentions("2000"));
  CHECK_THAT(text, !Mentions("Avg bus bandwidth"));
}

TEST_CASE("an NCCL init failure blames its node, unless most nodes failed or only rank 0 did") {
  CHECK(cluster::find_causes(failing({"rank.stopped", "nccl.init"})).at(0).node == "n1");
  const auto two = cluster::find_causes(failing({"nccl.init", "rank.stopped", "nccl.init", "rank.hang"}));
  REQUIRE(two.size() == 2);
  CHECK(two[0].node == "n0");
  CHECK(two[1].node == "n2");
  CHECK_FALSE(cluster::find_causes(failing({"nccl.init", "nccl.init", "rank.stopped"})).at(0).node);
  CHECK_FALSE(cluster::find_causes(failing({"nccl.init", "rank.stopped"})).at(0).node);
  CHECK_FALSE(cluster::find_causes(failing({"rank.stopped", "nccl.init", "gpu.error"})).at(0).node);
}

TEST_CASE("an agent that runs another collective is too old, and no node is blamed") {
  cluster::JobRecord record = failing({"rank.hang", ""});
  record.collective = Collective::alltoall;
  record.ranks[0].identity = Identity{.collective = Collective::alltoall};
  record.ranks[1].identity = Identity();
  record.ranks[1].done = true;
  const auto causes = cluster::find_causes(record);
  REQUIRE(causes.size() == 1);
  CHECK(causes[0].id == "setup.old-agent");
  CHECK_FALSE(causes[0].node);
  CHECK_THAT(causes[0].message, Mentions("the agent on n1 is"));
}

TEST_CASE("a sweep that ran out of time does not blame the memory") {
  const cluster::JobRecord record{.ranks = {2, cluster::RankRecord()}, .reduced_bytes = 1024, .out_of_time = true};
  CHECK_THAT(cluster::transcript({.ranks = {2, {.launch = {.spec = {.ranks = 2}}}}}, record),
             Mentions("1024 due to time"));
}
