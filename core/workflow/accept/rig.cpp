#include "workflow/accept/rig.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "judge/baseline/baseline.hpp"
#include "plan/selection.hpp"

namespace fabricgate::workflow::accept {
namespace {

using search::Node;

constexpr std::uint64_t latency_bytes = 1024;
// In a mean of fewer operations, one stall of a host's scheduler makes a healthy pair look slow.
constexpr int least_latency_iterations = 200;

const Check& clique_check() {
  return *std::ranges::find(all_checks(), Check::Proves::domain, &Check::proves);
}

// `request` without the parts that each test chooses for itself.
plan::Request without_floors(const plan::Request& request) {
  plan::Request bare = request;
  bare.recipe.constraints.clear();
  bare.settings.min_busbw.reset();
  bare.baseline.reset();
  return bare;
}

}  // namespace

Rig::Rig(const plan::Request& request, const judge::Judge& judge, RunContext& context, std::vector<Subject> subjects)
    : asked_(request), request_(without_floors(request)), runner_(request_, judge, context) {
  plan::Request for_pairs = request;
  const std::optional<Floor> stated = stage_floor({.stage = Stage::pairs});
  if (stated) for_pairs.settings.min_busbw = stated->gbs;
  journal_.staged = context.staged;
  journal_.node_group = form_node_group(Runner(for_pairs, judge, context), std::move(subjects));
  if (stated) journal_.node_group.floor = stated;
  pair_check_ = journal_.node_group.check;
  pair_settings_ = journal_.node_group.settings;
  pair_floor_ = journal_.node_group.floor;
  // The floor of `scale` holds at every size, and its all-reduce on two nodes is that of the pairs.
  const std::optional<Floor> of_scale = stage_floor({.stage = Stage::scale, .kind = Test::Kind::groups});
  if (of_scale && of_scale->gbs > pair_floor_.value_or(Floor()).gbs) pair_floor_ = of_scale;
}

std::vector<Doubt> Rig::find_cliques() {
  const std::vector<Node> nodes = members();
  if (pair_check_->engine != Engine::nccl || nodes.empty()) return {};
  const Check& check = clique_check();
  const std::vector<NodeFacts> facts = participants_of(journal_.node_group, nodes).nodes;
  const Selection of_all =
      plan::select_fabric(asked_.registry, check.fabric_class, asked_.choices.for_check(check), facts, {});
  const std::vector<Selection> of_some = plan::select_where_present(asked_.registry, of_all, facts);
  if (of_some.empty()) return {};
  const Selection& found = of_some.front();
  const Candidate& fabric = *std::ranges::find(of_all.candidates, found.plugin, &Candidate::plugin);
  cliques_ = {.plugin = found.plugin, .choice = found.choice, .on_nodes = std::vector<Detection>(journal_.nics.size())};
  cliques_.choice.parameters = journal_.node_group.selection.choice.parameters;
  std::vector<Doubt> lacking;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    cliques_.on_nodes[nodes[index]] = found.on_nodes[index];
    if (found.on_nodes[index].found) continue;
    drop(nodes[index]);
    lacking.push_back(doubt_until_fixed(
        name(nodes[index]),
        "the node lacks " + found.plugin->name() + ", which other nodes have: " + fabric.on_nodes[index].reason));
  }
  return lacking;
}

std::size_t Rig::largest_clique() const {
  std::map<std::string, std::size_t> sizes;
  std::size_t largest = 0;
  for (const Detection& detection : cliques_.on_nodes) {
    if (!detection.domain.empty()) largest = std::max(largest, ++sizes[detection.domain]);
  }
  return largest;
}

int Rig::ranks_per_node() const {
  const NodeGroup& node_group = journal_.node_group;
  const std::vector<Node> nodes = members();
  // No job between nodes can be planned for a single node, so count its GPUs.
  if (node_group.subjects.size() != 1 || nodes.empty()) return node_group.ranks_per_node;
  const auto& cuda = subject(nodes.front()).facts.cuda;
  return node_group.settings.ranks_per_node.value_or(cuda ? static_cast<int>(cuda->devices.size()) : 1);
}

void Rig::start(double round_seconds, int rounds_before) {
  rounds_.emplace(journal_, runner_, round_seconds, rounds_before);
  rounds_->on_reading = [this](TrialRun& trial) { keep(trial); };
}

void Rig::keep(TrialRun& trial) {
  search::Reading& reading = journal_.readings.back();
  const Derivation& derived = trial.planned.floors.derived;
  if (derived.floor && derived.caveat.empty()) derived_.try_emplace(reading.trial.nodes.size(), *derived.floor);
  // A node that runs alone is being tested with its CPU.
  if (test_.runs_nodes_alone()) reading.cpu_bound = false;
  if (reading.ending != TrialOutcome::measured || reading.trial.purpose == TrialPurpose::soak) return;
  CheckResult& check = measured_[journal_.readings.size() - 1] = std::move(trial.judgement.check);
  std::erase_if(check.rows, [&](const Row& row) { return row.bytes != check.bytes; });
  check.nodes = {};
  check.transport.routes = {};
}

const CheckResult* Rig::measured(std::size_t reading) const {
  const auto found = measured_.find(reading);
  return found == measured_.end() ? nullptr : &found->second;
}

std::vector<Node> Rig::members() const {
  std::vector<Node> nodes;
  for (Node node = 0; node < journal_.testbed.nodes.size(); ++node) {
    if (journal_.testbed.nodes[node].present) nodes.push_back(node);
  }
  return nodes;
}

void Rig::drop(Node node) {
  journal_.testbed.nodes[node].present = false;
  journal_.node_group.subjects[node].dropped = true;
}

const Check& Rig::check_of(const Test& test) const {
  if (test.stage == Stage::alone) return default_nccl_check();
  return test.stage == Stage::cliques ? clique_check() : *with_collective(*pair_check_, test.collective);
}

// The floors of `leaves` and `cliques` are for whole leaves and cliques.
std::optional<Floor> Rig::stage_floor(const Test& test) const {
  if (test.runs_plain_pairs() && asked_.settings.min_busbw)
    return plan::floors_for(asked_, *asked_.checks.front()).stated;
  const Stage stage = test.runs_plain_pairs() ? Stage::pairs : test.stage;
  const auto& floors = asked_.recipe.accept.floors;
  const auto floor = floors.find({stage, test.collective});
  if (floor == floors.end() || (stage == Stage::cliques && test.kind == Test::Kind::pairs)) return std::nullopt;
  return Floor{.gbs = floor->second.value, .origin = FloorOrigin::recipe, .arithmetic = "from " + floor->second.origin};
}

const BaselineCheck* Rig::baseline_entry(std::size_t nodes) const {
  const bool is_recorded = test_.stage == Stage::alone || test_.stage == Stage::cliques ||
                           test_.stage == Stage::scale || test_.runs_plain_pairs();
  if (!asked_.baseline || !is_recorded) return nullptr;
  const NodeGroup& node_group = journal_.node_group;
  const Selection& fabric = node_group.other_fabric != nullptr ? cliques_ : node_group.selection;
  return judge::nearest_check(*asked_.baseline, node_group.check->name,
                              {.engine = node_group.check->engine,
                               .collective = std::string(name_of(test_.collective)),
                               .fabric = test_.stage == Stage::alone ? "intranode" : fabric.plugin->name(),
                               .ranks = static_cast<int>(nodes) * node_group.ranks_per_node,
                               .hosts = static_cast<int>(nodes),
                               .staged = journal_.staged});
}

void Rig::set_up(const Test& test) {
  test_ = test;
  measured_.clear();
  derived_.clear();
  NodeGroup& node_group = journal_.node_group;
  node_group.check = &check_of(test);
  node_group.only_rail = test.rail;
  node_group.other_fabric = test.stage == Stage::cliques ? &cliques_ : nullptr;
  node_group.findings.clear();

  // The runner chooses NCCL's algorithm by the floor, so it must see the floor that this test is judged by.
  const bool in_pairs = test.kind == Test::Kind::pairs;
  const bool is_constrained = test.stage == Stage::cliques || (in_pairs && !test.rail && test.stage != Stage::latency);
  request_.recipe.constraints = is_constrained ? asked_.recipe.constraints : decltype(request_.recipe.constraints)();
  const std::optional<Floor> stated = stage_floor(test);
  request_.settings.min_busbw = stated ? std::optional(stated->gbs) : std::nullopt;
  const std::size_t size = in_pairs ? 2 : test.runs_nodes_alone() ? 1 : test.size == 0 ? members().size() : test.size;
  const BaselineCheck* entry = baseline_entry(test.stage == Stage::cliques && !in_pairs ? largest_clique() : size);
  request_.baseline = entry == nullptr ? std::nullopt : std::optional(Baseline{.checks = {*entry}});

  const bool like_pairs = test.runs_plain_pairs() || test.rail;
  node_group.settings = like_pairs ? pair_settings_ : settings_to_localize(request_, *node_group.check);
  node_group.settings.through_nics = test.stage == Stage::loopback;
  if (test.stage == Stage::latency) {
    node_group.settings.min_bytes = node_group.settings.max_bytes = latency_bytes;
    node_group.settings.iterations = std::max(node_group.settings.iterations.value_or(0), least_latency_iterations);
  }

  std::map<std::string, std::size_t> domains;
  for (Node node = 0; node < journal_.testbed.nodes.size(); ++node) {
    const std::string domain = node_group.other_fabric == nullptr ? "" : cliques_.on_nodes[node].domain;
    journal_.testbed.nodes[node].domain = domains.try_emplace(domain, domains.size()).first->second;
    journal_.nics[node] = {};
  }
  choose_switch_tests(test, journal_.testbed);
  journal_.testbed.collective = test.collective;
  journal_.readings.clear();
  journal_.details.clear();
  journal_.sample.reset();
  journal_.soak_seconds.reset();
  journal_.rounds = journal_.further_rounds = journal_.soak_rounds = 0;
}

// Latency and routing make a large job slower than a pair, so this catches only a job that is far slower. An all-to-all
// gets more room, because its flows collide on a healthy fabric too.
std::optional<Floor> Rig::floor_from_pairs(std::size_t nodes, Ledger& ledger) const {
  std::optional<double> pair_gbs = ledger.found().typical_gbs;
  if (test_.stage == Stage::cliques) {
    const std::vector<TestFigures>& all = ledger.acceptance().measurements;
    const auto pairs = std::ranges::find(all, name_of(Stage::cliques), &TestFigures::stage);
    pair_gbs = pairs == all.end() ? std::nullopt : pairs->median;
  }
  if (!pair_gbs || test_.runs_nodes_alone() || test_.rail) return std::nullopt;
  const auto ceiling = [&](Collective collective, std::size_t hosts) {
    const double per_host = journal_.node_group.ranks_per_node;
    return traits_of(collective).ceiling({.ranks = per_host * static_cast<double>(hosts), .per_host = per_host});
  };
  double share = test_.collective == Collective::alltoall ? 0.25 : 0.5;
  if (test_.collective != Collective::all_reduce)
    share *= std::min(1.0, ceiling(test_.collective, nodes) / ceiling(Collective::all_reduce, 2));
  return Floor{
      .gbs = share * *pair_gbs,
      .origin = FloorOrigin::derived,
      .arithmetic = fmt::format("{:.2g} x {} GB/s, the all-reduce of a typical pair", share, format_figure(*pair_gbs))};
}

std::optional<Floor> Rig::floor_for(std::size_t nodes, Ledger& ledger) const {
  if (test_.runs_plain_pairs()) return pair_floor_;
  if (std::optional<Floor> stated = stage_floor(test_)) return stated;
  const Floors floors = plan::floors_for(request_, *journal_.node_group.check);
  if (floors.stated) return floors.stated;
  if (!floors.baseline.empty() && !measured_.empty()) {
    // Sizes are rounded to split among the ranks. A much smaller size would miss the baseline's figure.
    const auto& [bytes, floor] = *floors.baseline.rbegin();
    if (measured_.begin()->second.bytes >= bytes - bytes / 8) return floor;
  }
  std::optional<Floor> floor = floor_from_pairs(nodes, ledger);
  const auto derived = derived_.find(nodes);
  if (derived != derived_.end() && !test_.rail && (!floor || derived->second.gbs > floor->gbs)) floor = derived->second;
  return floor;
}

std::string basis_of(const Floor& floor) {
  if (floor.origin == FloorOrigin::flag) return "--min-busbw";
  return (floor.origin == FloorOrigin::derived ? "derived: " : "the " + std::string(name_of(floor.origin)) + ": ") +
         floor.arithmetic;
}

}  // namespace fabricgate::workflow::accept
