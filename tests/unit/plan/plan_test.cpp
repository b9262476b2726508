#include "plan/plan.hpp"

#include "base/error.hpp"
#include "fabricgate/site.hpp"
#include "support/catch.hpp"
#include "test_nodes.hpp"

using namespace fabricgate;
using namespace fabricgate::test;

namespace {

// The inputs of plan_check. By default: two healthy RoCE nodes, the network check, and no stated floor.
struct PlanInput {
  std::vector<NodeFacts> nodes = gpu_nodes(2, 2);
  std::string check = "nccl-all-reduce-bw-net";
  Settings settings;
  Floors floors;

  void set_by_user(const std::string& name, const std::string& value) {
    settings.env[name] = value;
    settings.env_origins[name] = "--env";
  }

  void set_by_site(const std::string& name, const std::string& value, const std::string& file = "") {
    for (NodeFacts& node : nodes) node.site_settings[name] = {.value = value, .file = file};
  }

  plan::PlannedJob planned() const {
    static const References references = config::read_references(SOURCE_DIR "/configs/reference");
    const Selection selection = select_network(nodes, "", settings.nics);
    REQUIRE(selection.plugin != nullptr);
    const auto jobs = plan::plan_check({.check = *find_check(check),
                                        .nodes = nodes,
                                        .selection = selection,
                                        .settings = settings,
                                        .floors = floors,
                                        .references = references,
                                        .secret = "secret"});
    REQUIRE(jobs.size() == 1);
    return jobs.front();
  }

  std::vector<Job::Rank> ranks() const {
    const std::optional<Job> job = planned().job;
    REQUIRE(job);
    return job->ranks;
  }

  // The first rank's value of a variable, or "" if it is not set.
  std::string env(const std::string& name) const { return value_of(ranks().front().launch.env, name); }
  std::string origin(const std::string& name) const { return value_of(planned().env_origins.at(0), name); }
};

}  // namespace

TEST_CASE("the nccl engine gets one rank for each GPU, numbered node by node") {
  const auto ranks = PlanInput{.nodes = gpu_nodes(3, 2)}.ranks();
  REQUIRE(ranks.size() == 6);
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const RankSpec& spec = ranks[index].launch.spec;
    CHECK(ranks[index].node == index / 2);
    CHECK(spec.engine == Engine::nccl);
    CHECK(spec.rank == static_cast<int>(index));
    CHECK(spec.ranks == 6);
    CHECK(spec.local_rank == static_cast<int>(index % 2));
    CHECK(spec.local_ranks == 2);
  }
}

TEST_CASE("--ranks-per-node may use fewer GPUs than a node has, but not more") {
  PlanInput input;
  input.settings.ranks_per_node = 1;
  CHECK(input.ranks().size() == 2);
  CHECK(input.planned().floors.derived.floor.value().gbs == Approx(40));
  input.settings.ranks_per_node = 3;
  CHECK_THROWS_WITH(input.planned(), Mentions("gpu01 has only 2 GPUs"));
}

TEST_CASE("a job that would test nothing is not planned") {
  PlanInput input{.nodes = gpu_nodes(1, 2)};
  CHECK_FALSE(input.planned().job);
  CHECK(ids_of(input.planned().findings) == Names{"run.one-host"});

  input.check = "nccl-all-reduce-bw";
  CHECK(input.ranks().size() == 2);
  input.settings.ranks_per_node = 1;
  CHECK_FALSE(input.planned().job);
  CHECK(ids_of(input.planned().findings) == Names{"run.one-rank"});
}

TEST_CASE("variables are layered: site, then fabric and check, then user, then logging") {
  PlanInput input;
  input.set_by_site("NCCL_IB_TC", "106", "/etc/nccl.conf");
  input.set_by_site("NCCL_NET", "Socket");
  input.set_by_site("FI_PROVIDER", "efa");
  input.set_by_user("NCCL_NVLS_ENABLE", "1");
  input.set_by_user("NCCL_DEBUG", "WARN");

  CHECK(input.env("NCCL_IB_TC") == "106");
  CHECK(input.origin("NCCL_IB_TC") == "/etc/nccl.conf");
  CHECK(input.env("NCCL_IB_DISABLE") == "0");
  CHECK(input.origin("NCCL_IB_DISABLE") == "the roce plugin");
  CHECK(input.env("FI_PROVIDER").empty());
  CHECK(input.env("NCCL_NET") == "IB");
  CHECK(input.env("NCCL_MNNVL_ENABLE") == "0");
  CHECK(input.env("NCCL_NVLS_ENABLE") == "1");
  CHECK(input.origin("NCCL_NVLS_ENABLE") == "--env");
  CHECK(input.env("NCCL_DEBUG") == "INFO");
  // FI_PROVIDER, NCCL_NET and NCCL_DEBUG.
  CHECK(ids_of(input.planned().overrides) == Names(3, "env.overridden"));
}

TEST_CASE("the network check overrides a site that forces sockets and warns, and the plain check keeps the setting") {
  PlanInput input;
  input.set_by_site("NCCL_NET", "Socket");
  const auto overrides = input.planned().overrides;
  REQUIRE(overrides.size() == 1);
  CHECK(overrides[0].severity == Severity::warning);
  CHECK_THAT(overrides[0].message, Mentions("gpu[01-02]"));

  input.check = "nccl-all-reduce-bw";
  CHECK(input.env("NCCL_NET") == "Socket");
  CHECK(input.planned().overrides.empty());
}

TEST_CASE("a collective with no algorithm gets a floor whatever NCCL_ALGO is") {
  CHECK(PlanInput{.check = "nccl-all-gather-bw-net"}.env("NCCL_ALGO") == "Ring");
  PlanInput input{.check = "nccl-alltoall-bw-net"};
  CHECK(input.env("NCCL_ALGO").empty());
  input.set_by_user("NCCL_ALGO", "Tree");
  CHECK(input.planned().floors.derived.floor);
}

TEST_CASE("Ring is forced only when the run is judged by a derived floor") {
  PlanInput input;
  SECTION("a derived floor") {
    CHECK(input.planned().floors.derived.floor.value().gbs == Approx(80));
    CHECK(input.env("NCCL_ALGO") == "Ring");
    CHECK(input.origin("NCCL_ALGO") == "the derived floor");
  }
  SECTION("a stated floor") {
    input.floors.stated = Floor{.gbs = 50};
    CHECK(input.env("NCCL_ALGO").empty());
  }
  SECTION("a baseline, which brings its own algorithm if it had one") {
    input.floors.baseline[derived_floor_from_bytes] = {.gbs = 50, .origin = FloorOrigin::baseline};
    CHECK(input.env("NCCL_ALGO").empty());
    input.floors.baseline_algorithm = "Tree";
    CHECK(input.env("NCCL_ALGO") == "Tree");
  }
  SECTION("sizes too small for a derived floor") {
    input.settings.max_bytes = derived_floor_from_bytes / 2;
    CHECK_FALSE(input.planned().floors.derived.floor);
    CHECK(input.env("NCCL_ALGO").empty());
  }
  SECTION("sockets, which have no line rate") {
    input.nodes = gpu_nodes(2, 0);
    CHECK_FALSE(input.planned().floors.derived.floor);
    CHECK(input.env("NCCL_ALGO").empty());
  }
  SECTION("the user's algorithm wins, and removes the derived floor") {
    input.set_by_user("NCCL_ALGO", "Tree");
    CHECK(input.env("NCCL_ALGO") == "Tree");
    CHECK_FALSE(input.planned().floors.derived.floor);
    CHECK_THAT(input.planned().floors.derived.why_none, Mentions("Tree"));
  }
}

TEST_CASE("NCCL gets the detected NICs, the site's list, or the NICs that the user named") {
  PlanInput input;
  CHECK(input.env("NCCL_IB_HCA") == "=mlx5_0:1,mlx5_1:1");
  CHECK(input.ranks().front().nics == Names{"mlx5_0", "mlx5_1"});

  input.set_by_site("NCCL_IB_HCA", "mlx5");
  CHECK(input.env("NCCL_IB_HCA") == "mlx5");

  input.settings.nics = {"mlx5_1"};
  CHECK(input.env("NCCL_IB_HCA") == "=mlx5_1:1");
  CHECK(input.ranks().front().nics == Names{"mlx5_1"});
}

TEST_CASE("NCCL avoids a dead port only on the node that has it, and the floor stays") {
  PlanInput input;
  input.nodes[1].ports[0].state = "DOWN";
  CHECK(input.ranks().front().nics == Names{"mlx5_0", "mlx5_1"});
  CHECK(input.ranks().back().nics == Names{"mlx5_1"});
  CHECK(input.planned().floors.derived.floor.value().gbs == Approx(80));

  input.nodes[1].ports[1].state = "DOWN";
  CHECK_FALSE(input.planned().job);
}

TEST_CASE("the host engine gets one rank a node, on the rails that work on every node") {
  PlanInput input{.check = "host-all-reduce-bw"};
  input.nodes[1].ports[0].state = "DOWN";
  const auto ranks = input.ranks();
  REQUIRE(ranks.size() == 2);
  for (const Job::Rank& rank : ranks) {
    CHECK(nic_names(rank.launch.spec.nics) == Names{"mlx5_1"});
    CHECK(rank.launch.spec.provider == "verbs");
    CHECK(rank.launch.spec.secret == "secret");
    CHECK(rank.launch.env.empty());
  }

  input.nodes[0].ports[1].state = "DOWN";
  CHECK_FALSE(input.planned().job);
  CHECK(ids_of(input.planned().findings) == Names{"nic.no-rail"});
}
