#include "workflow/localize/nodes/soak_blame.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace fabricgate::workflow::search {
namespace {

// The accepted probabilities of singling out a node by chance. Severe failures need less proof than mild ones, because
// noise cannot cause them.
constexpr double mild_risk = 1e-5;
constexpr double severe_risk = 1e-2;
constexpr double pool_risk = 1e-3;  // the accepted probability when comparing a node with its own pool

struct Tally {
  double trials = 0;
  double failures = 0;

  void add(bool slow_or_failed, double times = 1) {
    trials += times;
    if (slow_or_failed) failures += times;
  }
};

// A one-sided binomial test: the probability that at least this many of the failures would fall on the `own` trials, if
// every trial were equally likely to fail.
double chance_of(const Tally& own, const Tally& rest) {
  if (own.failures * rest.trials <= rest.failures * own.trials) return 1;
  const double share = own.trials / (own.trials + rest.trials);
  double term =
      std::exp(std::lgamma(own.failures + rest.failures + 1) - std::lgamma(own.failures + 1) -
               std::lgamma(rest.failures + 1) + own.failures * std::log(share) + rest.failures * std::log1p(-share));
  double sum = term;
  for (int moved = 0; moved < rest.failures; ++moved) {
    term *= (rest.failures - moved) / (own.failures + moved + 1) * share / (1 - share);
    sum += term;
  }
  return sum;
}

class SoakJudge {
 public:
  SoakJudge(const Testbed& testbed, const std::vector<std::size_t>& pool_of, const std::vector<SoakTrial>& trials)
      : testbed_(testbed),
        pool_of_(pool_of),
        trials_(trials),
        trials_of_(testbed.nodes.size()),
        suspected_at_(testbed.nodes.size(), Failure::none) {
    for (const SoakTrial& trial : trials) {
      for (const Node node : trial.nodes) trials_of_[node].push_back(&trial);
    }
    find_suspects(Failure::severe, severe_risk);
    find_suspects(Failure::mild, mild_risk);
    find_good_partners();
  }

  Blame blame(Node node) const {
    if (!is_suspect(node)) return {};
    std::vector<std::size_t> failed_readings = failures_with_good_partners(node, true);
    const bool explains = !failed_readings.empty() || !failures_with_good_partners(node, false).empty();
    return {.suspect = true, .explains = explains, .failed_readings = std::move(failed_readings)};
  }

 private:
  bool is_suspect(Node node) const { return suspected_at_[node] != Failure::none; }
  bool has_suspect(const SoakTrial& trial) const { return is_suspect(trial.nodes[0]) || is_suspect(trial.nodes[1]); }

  // Repeatedly removes the node with the most failures, and tests whether it stands out from the remaining nodes. All
  // nodes up to the last that stood out are suspects. Testing only the first would let several flaky nodes hide each
  // other, as each would look like the fleet's noise.
  void find_suspects(Failure severity, double risk) {
    std::vector<Tally> own(trials_of_.size());
    Tally rest;
    for (const SoakTrial& trial : trials_) {
      if (has_suspect(trial)) continue;
      rest.add(trial.failure >= severity);
      for (const Node node : trial.nodes) own[node].add(trial.failure >= severity);
    }
    const auto nodes = static_cast<double>(std::ranges::count_if(own, [](const Tally& it) { return it.trials > 0; }));
    std::vector<Node> order;
    std::size_t kept = 0;
    while (rest.failures > 0) {
      const auto worst = static_cast<Node>(std::ranges::max_element(own, {}, &Tally::failures) - own.begin());
      const Tally tally = own[worst];
      if (tally.failures < 2) break;
      for (const SoakTrial* trial : trials_of_[worst]) {
        if (has_suspect(*trial)) continue;
        rest.add(trial->failure >= severity, -1);
        for (const Node node : trial->nodes) own[node].add(trial->failure >= severity, -1);
      }
      suspected_at_[worst] = severity;
      order.push_back(worst);
      const bool has_every_severe_failure = severity == Failure::severe && order.size() == 1 && rest.failures == 0;
      if (has_every_severe_failure || chance_of(tally, rest) * nodes < risk) kept = order.size();
    }
    for (std::size_t index = kept; index < order.size(); ++index) suspected_at_[order[index]] = Failure::none;
  }

  // A good partner has passed at least once and never failed severely, counting only trials without a suspect.
  void find_good_partners() {
    good_.assign(trials_of_.size(), false);
    for (const SoakTrial& trial : trials_) {
      if (has_suspect(trial)) continue;
      pool_noise_[pool_of_[trial.nodes[0]]].add(trial.failure != Failure::none);
      if (trial.failure == Failure::none) good_[trial.nodes[0]] = good_[trial.nodes[1]] = true;
    }
    for (const SoakTrial& trial : trials_) {
      if (!has_suspect(trial) && trial.failure == Failure::severe)
        good_[trial.nodes[0]] = good_[trial.nodes[1]] = false;
    }
  }

  // The node's failures with good partners. Empty unless they are significant with at least two of those partners.
  std::vector<std::size_t> failures_with_good_partners(Node node, bool within_leaf) const {
    std::vector<std::size_t> failures;
    std::map<Node, Tally> by_partner;
    std::map<Node, std::size_t> severe_by_partner;
    for (const SoakTrial* trial : trials_of_[node]) {
      const Node partner = trial->partner_of(node);
      if (!good_[partner] || (within_leaf && testbed_.nodes[partner].leaf != testbed_.nodes[node].leaf)) continue;
      by_partner[partner].add(trial->failure != Failure::none);
      if (trial->failure != Failure::none) failures.push_back(trial->reading);
      if (trial->failure == Failure::severe) ++severe_by_partner[partner];
    }
    const bool severe_with_two = suspected_at_[node] == Failure::severe && severe_by_partner.size() >= 2;
    return severe_with_two || too_many(node, by_partner) ? failures : std::vector<std::size_t>{};
  }

  // Whether the node fails significantly more often than its own pool. Comparing with the pool keeps a noisy leaf from
  // being blamed on the node, and leaving out the worst partner keeps one bad path from being blamed on it.
  bool too_many(Node node, const std::map<Node, Tally>& by_partner) const {
    const auto noise = pool_noise_.find(pool_of_[node]);
    if (noise == pool_noise_.end()) return false;
    Tally all;
    Tally worst;
    for (const auto& [partner, tally] : by_partner) {
      all = {all.trials + tally.trials, all.failures + tally.failures};
      if (tally.failures > worst.failures) worst = tally;
    }
    return chance_of({all.trials - worst.trials, all.failures - worst.failures}, noise->second) < pool_risk;
  }

  const Testbed& testbed_;
  const std::vector<std::size_t>& pool_of_;
  const std::vector<SoakTrial>& trials_;
  std::vector<std::vector<const SoakTrial*>> trials_of_;
  std::vector<Failure> suspected_at_;  // the severity at which each node stood out, if any
  std::vector<bool> good_;
  std::map<std::size_t, Tally> pool_noise_;
};

}  // namespace

std::vector<SoakTrial> without_steady_failures(std::vector<SoakTrial> trials, bool has_bad_paths) {
  const auto ends = [](const SoakTrial& trial) -> NodePair { return std::minmax(trial.nodes[0], trial.nodes[1]); };
  std::map<NodePair, std::vector<std::size_t>> steady;  // the readings of each such pair
  std::map<Node, std::size_t> last_pass;
  for (const SoakTrial& trial : trials) {
    if (trial.failure == Failure::severe) steady[ends(trial)].push_back(trial.reading);
  }
  if (steady.empty()) return trials;
  for (const SoakTrial& trial : trials) {
    if (trial.failure != Failure::severe) steady.erase(ends(trial));
    if (trial.failure == Failure::none) last_pass[trial.nodes[0]] = last_pass[trial.nodes[1]] = trial.reading;
  }
  std::erase_if(trials, [&](const SoakTrial& trial) {
    const auto found = steady.find(ends(trial));
    return found != steady.end() && (has_bad_paths || found->second.size() >= 2) &&
           std::min(last_pass[trial.nodes[0]], last_pass[trial.nodes[1]]) > found->second.front();
  });
  return trials;
}

std::vector<Blame> blame_soak_failures(const Testbed& testbed, const std::vector<std::size_t>& pool_of,
                                       const std::vector<SoakTrial>& trials) {
  const SoakJudge judge(testbed, pool_of, trials);
  std::vector<Blame> blames;
  blames.reserve(testbed.nodes.size());
  for (Node node = 0; node < testbed.nodes.size(); ++node) blames.push_back(judge.blame(node));
  return blames;
}

}  // namespace fabricgate::workflow::search
