// Faults only pull readings down, so the level is the highest cluster of readings that is not a small minority's.
#include "workflow/localize/nodes/level.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace fabricgate::workflow::search {
namespace {

constexpr double cluster_deviations = 3;
constexpr double slow_deviations = 3.5;
constexpr double chance_deviations = 6.3;  // about once in 7 billion
constexpr double least_noise = 0.005;
constexpr std::size_t few_rates = 16;
constexpr std::size_t many_rates = 128;
constexpr double small_minority = 0.25;
// Pairs are fast only if both nodes are, so this share of fast pairs can hide up to a small minority of fast nodes.
constexpr double negligible_share = 0.05;

using Rates = std::span<const double>;  // in rising order

struct Cluster {
  double centre = 0;
  double deviation = 0;
  double lowest = 0;
  std::size_t size = 0;
  double spread = 0;  // the deviation that most of its rates show, whatever a few do
};

std::vector<double> best_of_each(const Field& field, const std::vector<PairRate>& rates) {
  std::vector<double> best(field.members.size(), -1);
  for (const auto& rate : rates) {
    for (const Node node : {rate.first, rate.second}) best[node] = std::max(best[node], rate.gbs);
  }
  return best;
}

// Without noise each pair reads just the best of its slower node, however the nodes differ. What pairs fall short of
// that bounds the noise, so that nodes which are slow by different amounts do not pass for a noisy fleet.
double shortfall_of(const std::vector<PairRate>& rates, const std::vector<double>& best, double up_to) {
  double squares = 0;
  for (const auto& rate : rates) {
    const double expected = std::min(best[rate.first], best[rate.second]);
    if (const double share = 1 - rate.gbs / expected; share <= up_to) squares += share * share;
  }
  return std::sqrt(squares / static_cast<double>(rates.size()));
}

double middle_of(Rates rates) {
  return (rates[rates.size() / 2] + rates[(rates.size() - 1) / 2]) / 2;
}

// Faults widen only the lower half, so the upper one alone shows the noise, given enough rates.
Rates unspoilt(Rates rates) {
  return rates.size() < many_rates ? rates : rates.subspan(rates.size() / 2);
}

// The median absolute deviation as a standard deviation, in one pass since the rates are in order.
double spread_of(Rates rates, double centre) {
  for (std::size_t dropped = (rates.size() - 1) / 2; dropped > 0; --dropped) {
    rates = centre - rates.front() > rates.back() - centre ? rates.subspan(1) : rates.first(rates.size() - 1);
  }
  return 1.4826 * std::max(centre - rates.front(), rates.back() - centre);
}

// Slides a window down from the highest rate until it rests on its own median.
Cluster top_cluster(Rates rates, double noise) {
  Rates window = rates.last(1);
  for (int step = 0; step < 100; ++step) {
    const double centre = middle_of(window);
    const double spread = std::min(spread_of(unspoilt(window), centre), noise * centre);
    const double reach = std::max(least_margin * centre, cluster_deviations * spread);
    const Rates next(std::ranges::lower_bound(rates, centre - reach), std::ranges::upper_bound(rates, centre + reach));
    if (next.empty() || (next.data() == window.data() && next.size() == window.size())) break;
    window = next;
  }
  const double centre = middle_of(window);
  double squares = 0;
  for (const double gbs : unspoilt(window)) squares += std::pow(gbs - centre, 2);
  const auto freedom = static_cast<double>(std::max<std::size_t>(unspoilt(window).size() - 1, 1));
  return {centre, std::sqrt(squares / freedom), window.front(), window.size(), spread_of(window, centre)};
}

struct Support {
  double reached = 0;   // nodes that have run at the cluster's rate
  double outrun = 0;    // nodes that have not, even with one of those
  double measured = 0;  // all with a rate
};

Support support_of(const Cluster& cluster, const std::vector<PairRate>& rates, const std::vector<double>& best) {
  std::vector<bool> met_fast(best.size());
  for (const auto& rate : rates) {
    if (best[rate.first] >= cluster.lowest) met_fast[rate.second] = true;
    if (best[rate.second] >= cluster.lowest) met_fast[rate.first] = true;
  }
  Support support;
  for (Node node = 0; node < best.size(); ++node) {
    if (best[node] < 0) continue;
    ++support.measured;
    if (best[node] >= cluster.lowest) {
      ++support.reached;
    } else if (met_fast[node]) {
      ++support.outrun;
    }
  }
  return support;
}

// Whether a cluster is only that of a few nodes which are faster than the fleet.
bool is_exception(const Cluster& cluster, const Cluster& next, const Support& support, std::optional<double> floor) {
  if (floor && cluster.centre >= *floor && next.centre < *floor) return false;
  const double minority = floor ? 0.5 : small_minority;
  return support.reached < negligible_share * support.measured ||
         support.reached < minority * (support.reached + support.outrun);
}

Yardstick yardstick_at(const Cluster& cluster, double noise, std::optional<double> floor, std::size_t rates) {
  const double typical = cluster.centre;
  const double margin =
      std::max(least_margin * typical, slow_deviations * std::min(cluster.deviation, noise * typical));
  // Nodes that differ a little widen the cluster, but add nothing to the noise.
  const double scatter = std::min(cluster.deviation, 0.6 * noise * typical);
  // A few readings can agree by chance, and then understate the noise.
  const double deviation = std::max(scatter, least_noise * typical) * (1 + 4 / static_cast<double>(cluster.size));
  // The repeats of a node that is just under the floor are no sign that the fleet is near it.
  const double usual_scatter = cluster.size < few_rates ? scatter : std::min(scatter, cluster.spread);
  const double bound = std::max(typical - margin, 0.0);
  const double slow_below = std::max(bound, floor.value_or(0));
  return {.level = {typical, cluster.deviation, slow_below},
          .fleet_bound_gbs = bound,
          .clear_pass_gbs = std::max(slow_below, typical - 0.6 * margin),
          .chance_gbs = chance_deviations * deviation,
          .clears_floor = floor && typical - cluster_deviations * usual_scatter >= *floor,
          .under_floor = floor && typical + 2 * cluster.deviation < *floor && 2 * cluster.size >= rates};
}

}  // namespace

std::optional<Yardstick> find_yardstick(const Field& field, const std::vector<PairRate>& rates) {
  if (rates.empty()) return std::nullopt;
  std::vector<double> sorted(rates.size());
  std::ranges::transform(rates, sorted.begin(), &PairRate::gbs);
  std::ranges::sort(sorted);
  const auto best = best_of_each(field, rates);
  const double noise = 4 * shortfall_of(rates, best, 1);

  Cluster cluster = top_cluster(sorted, noise);
  Support support = support_of(cluster, rates, best);
  while (cluster.lowest > sorted.front() && 2 * support.reached < support.measured) {
    const Cluster next = top_cluster(Rates(sorted.begin(), std::ranges::lower_bound(sorted, cluster.lowest)), noise);
    if (!is_exception(cluster, next, support, field.floor_gbs)) break;
    cluster = next;
    support = support_of(cluster, rates, best);
  }
  // A small cluster may be only the luckiest readings of a noisy fleet. Deeper shortfalls are a slow link's.
  const double hidden_noise = cluster.size < few_rates ? shortfall_of(rates, best, 0.2) : 0;
  Yardstick yardstick = yardstick_at(cluster, noise, field.floor_gbs, rates.size());
  yardstick.chance_gbs = std::max(yardstick.chance_gbs, 1.5 * chance_deviations * hidden_noise * cluster.centre);
  yardstick.of_majority = 2 * support.reached >= support.measured;
  return yardstick;
}

}  // namespace fabricgate::workflow::search
