#include "workflow/localize/nodes/lapses.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace fabricgate::workflow::search {
namespace {

// How often chance alone may single out a node. Deep lapses need less, since each is a fault of something.
constexpr double shallow_risk = 1e-5;
constexpr double deep_risk = 1e-2;
constexpr double pool_risk = 1e-3;

struct Tally {
  double trials = 0;
  double lapses = 0;

  void add(bool lapsed, double times = 1) {
    trials += times;
    if (lapsed) lapses += times;
  }
};

// The chance that so many of the lapses would fall on `own` trials, if they fell on any trial alike.
double chance_of(const Tally& own, const Tally& rest) {
  if (own.lapses * rest.trials <= rest.lapses * own.trials) return 1;
  const double share = own.trials / (own.trials + rest.trials);
  double term =
      std::exp(std::lgamma(own.lapses + rest.lapses + 1) - std::lgamma(own.lapses + 1) - std::lgamma(rest.lapses + 1) +
               own.lapses * std::log(share) + rest.lapses * std::log1p(-share));
  double sum = term;
  for (int moved = 0; moved < rest.lapses; ++moved) {
    term *= (rest.lapses - moved) / (own.lapses + moved + 1) * share / (1 - share);
    sum += term;
  }
  return sum;
}

class Trier {
 public:
  Trier(const Field& field, const std::vector<std::size_t>& pool_of, const std::vector<Bout>& bouts)
      : field_(field),
        pool_of_(pool_of),
        bouts_(bouts),
        bouts_of_(field.members.size()),
        suspected_at_(field.members.size(), Lapse::none) {
    for (const Bout& bout : bouts) {
      for (const Node node : bout.nodes) bouts_of_[node].push_back(&bout);
    }
    find_suspects(Lapse::deep, deep_risk);
    find_suspects(Lapse::shallow, shallow_risk);
    find_good_partners();
  }

  Blame blame(Node node) const {
    if (!is_suspect(node)) return {};
    std::vector<std::size_t> against = case_against(node, true);
    const bool explains = !against.empty() || !case_against(node, false).empty();
    return {true, explains, std::move(against)};
  }

 private:
  bool is_suspect(Node node) const { return suspected_at_[node] != Lapse::none; }
  bool has_suspect(const Bout& bout) const { return is_suspect(bout.nodes[0]) || is_suspect(bout.nodes[1]); }

  // Sets aside the node with the most lapses, again and again, and keeps all up to the last that stood out from the
  // rest. Testing only the first would let several flaky nodes pass for each other's noise.
  void find_suspects(Lapse depth, double risk) {
    std::vector<Tally> own(bouts_of_.size());
    Tally rest;
    for (const Bout& bout : bouts_) {
      if (has_suspect(bout)) continue;
      rest.add(bout.lapse >= depth);
      for (const Node node : bout.nodes) own[node].add(bout.lapse >= depth);
    }
    const auto nodes = static_cast<double>(std::ranges::count_if(own, [](const Tally& it) { return it.trials > 0; }));
    std::vector<Node> order;
    std::size_t kept = 0;
    while (rest.lapses > 0) {
      const auto worst = static_cast<Node>(std::ranges::max_element(own, {}, &Tally::lapses) - own.begin());
      const Tally tally = own[worst];
      if (tally.lapses < 2) break;
      for (const Bout* bout : bouts_of_[worst]) {
        if (has_suspect(*bout)) continue;
        rest.add(bout->lapse >= depth, -1);
        for (const Node node : bout->nodes) own[node].add(bout->lapse >= depth, -1);
      }
      suspected_at_[worst] = depth;
      order.push_back(worst);
      const bool has_every_deep_lapse = depth == Lapse::deep && order.size() == 1 && rest.lapses == 0;
      if (has_every_deep_lapse || chance_of(tally, rest) * nodes < risk) kept = order.size();
    }
    for (std::size_t index = kept; index < order.size(); ++index) suspected_at_[order[index]] = Lapse::none;
  }

  // Away from the suspects, a good partner has been sound and has never lapsed deeply.
  void find_good_partners() {
    good_.assign(bouts_of_.size(), false);
    for (const Bout& bout : bouts_) {
      if (has_suspect(bout)) continue;
      pool_noise_[pool_of_[bout.nodes[0]]].add(bout.lapse != Lapse::none);
      if (bout.lapse == Lapse::none) good_[bout.nodes[0]] = good_[bout.nodes[1]] = true;
    }
    for (const Bout& bout : bouts_) {
      if (!has_suspect(bout) && bout.lapse == Lapse::deep) good_[bout.nodes[0]] = good_[bout.nodes[1]] = false;
    }
  }

  // Its lapses with good partners, or none unless they are telling with two of them.
  std::vector<std::size_t> case_against(Node node, bool within_leaf) const {
    std::vector<std::size_t> lapses;
    std::map<Node, Tally> by_partner;
    std::map<Node, std::size_t> deep_by_partner;
    for (const Bout* bout : bouts_of_[node]) {
      const Node partner = bout->partner_of(node);
      if (!good_[partner] || (within_leaf && field_.members[partner].leaf != field_.members[node].leaf)) continue;
      by_partner[partner].add(bout->lapse != Lapse::none);
      if (bout->lapse != Lapse::none) lapses.push_back(bout->reading);
      if (bout->lapse == Lapse::deep) ++deep_by_partner[partner];
    }
    const bool too_deep = suspected_at_[node] == Lapse::deep && deep_by_partner.size() >= 2;
    return too_deep || too_many(node, by_partner) ? lapses : std::vector<std::size_t>{};
  }

  // The worst partner is left out and the measure is the node's own pool, so that neither one bad path nor a noisy
  // leaf passes for a fault of the node.
  bool too_many(Node node, const std::map<Node, Tally>& by_partner) const {
    const auto noise = pool_noise_.find(pool_of_[node]);
    if (noise == pool_noise_.end()) return false;
    Tally all;
    Tally worst;
    for (const auto& [partner, tally] : by_partner) {
      all = {all.trials + tally.trials, all.lapses + tally.lapses};
      if (tally.lapses > worst.lapses) worst = tally;
    }
    return chance_of({all.trials - worst.trials, all.lapses - worst.lapses}, noise->second) < pool_risk;
  }

  const Field& field_;
  const std::vector<std::size_t>& pool_of_;
  const std::vector<Bout>& bouts_;
  std::vector<std::vector<const Bout*>> bouts_of_;
  std::vector<Lapse> suspected_at_;  // the depth at which each node stood out
  std::vector<bool> good_;
  std::map<std::size_t, Tally> pool_noise_;
};

}  // namespace

std::vector<Blame> blame_lapses(const Field& field, const std::vector<std::size_t>& pool_of,
                                const std::vector<Bout>& bouts) {
  const Trier trier(field, pool_of, bouts);
  std::vector<Blame> blames;
  blames.reserve(field.members.size());
  for (Node node = 0; node < field.members.size(); ++node) blames.push_back(trier.blame(node));
  return blames;
}

}  // namespace fabricgate::workflow::search
