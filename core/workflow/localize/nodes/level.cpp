// Faults only lower a reading. So the fleet's level (the busbw of a healthy pair) is the highest cluster of readings,
// unless only a small minority of the nodes reach that cluster.
#include "workflow/localize/nodes/level.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace fabricgate::workflow::search {
namespace {

constexpr double cluster_deviations = 3;  // a cluster's half-width
constexpr double slow_deviations = 3.5;   // a pair this far below the level is slow
constexpr double least_noise = 0.005;     // as a fraction of the level
constexpr std::size_t few_rates = 16;
constexpr std::size_t many_rates = 128;
constexpr double small_minority = 0.25;
// If fewer than this fraction of the nodes have reached a cluster's rate, the cluster is an outlier, whichever partners
// those nodes had. This is safe because a pair is fast only if both its nodes are: so few fast readings mean that at
// most a small minority of the nodes is fast.
constexpr double negligible_share = 0.05;
constexpr double minority_with_floor = 0.5;  // replaces `small_minority` when there is a floor

constexpr double noise_bound_per_shortfall = 4;  // turns shortfall_of() into an upper bound on the noise
constexpr double scatter_share_of_bound = 0.6;   // the scatter of readings is at most this fraction of the noise bound
constexpr double small_sample_penalty = 4;       // a cluster of n rates has its deviation raised by 4/n
constexpr double clear_pass_share_of_margin = 0.6;  // a clear pass is within this fraction of the margin
constexpr double under_floor_deviations = 2;
constexpr double deepest_noise = 0.2;  // a larger shortfall comes from a slow link
constexpr double hidden_noise_weight = 1.5;
constexpr double deviation_per_mad = 1.4826;  // for normally distributed readings
constexpr int most_window_steps = 100;

using Rates = std::span<const double>;  // in rising order

struct Cluster {
  double centre = 0;
  double deviation = 0;
  double lowest = 0;
  std::size_t size = 0;
  double spread = 0;  // like `deviation`, but not affected by a few outliers
};

// Each node's best rate, or -1 if it has none.
std::vector<double> best_of_each(const Testbed& testbed, const std::vector<PairRate>& rates) {
  std::vector<double> best(testbed.nodes.size(), -1);
  for (const auto& rate : rates) {
    for (const Node node : {rate.first, rate.second}) best[node] = std::max(best[node], rate.gbs);
  }
  return best;
}

// Without noise, every pair would read exactly the best rate of its slower node. Returns the root mean square of the
// fractions by which pairs fall short of that, ignoring any above `up_to`. Unlike the spread of all readings, this does
// not mistake nodes that are slow by different amounts for a noisy fleet.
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

// The rates from which to estimate the noise. Faults spread out only the lower half of the rates, so use the upper half
// if there are enough rates.
Rates noise_sample(Rates rates) {
  return rates.size() < many_rates ? rates : rates.subspan(rates.size() / 2);
}

// The median absolute deviation, scaled to a standard deviation. The rates are sorted, so one pass is enough.
double spread_of(Rates rates, double centre) {
  for (std::size_t dropped = (rates.size() - 1) / 2; dropped > 0; --dropped) {
    rates = centre - rates.front() > rates.back() - centre ? rates.subspan(1) : rates.first(rates.size() - 1);
  }
  return deviation_per_mad * std::max(centre - rates.front(), rates.back() - centre);
}

// Slides a window down from the highest rate until the window is centred on its own median.
Cluster top_cluster(Rates rates, double noise) {
  Rates window = rates.last(1);
  for (int step = 0; step < most_window_steps; ++step) {
    const double centre = middle_of(window);
    const double spread = std::min(spread_of(noise_sample(window), centre), noise * centre);
    const double reach = std::max(least_margin * centre, cluster_deviations * spread);
    const Rates next(std::ranges::lower_bound(rates, centre - reach), std::ranges::upper_bound(rates, centre + reach));
    if (next.empty() || (next.data() == window.data() && next.size() == window.size())) break;
    window = next;
  }
  const double centre = middle_of(window);
  double squares = 0;
  for (const double gbs : noise_sample(window)) squares += std::pow(gbs - centre, 2);
  const auto freedom = static_cast<double>(std::max<std::size_t>(noise_sample(window).size() - 1, 1));
  return {.centre = centre,
          .deviation = std::sqrt(squares / freedom),
          .lowest = window.front(),
          .size = window.size(),
          .spread = spread_of(window, centre)};
}

struct Support {
  double reached = 0;   // nodes that have run at the cluster's rate
  double outrun = 0;    // nodes that stayed below that rate, even with a partner that reached it
  double measured = 0;  // nodes that have at least one measurement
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

// Whether `cluster` comes from only a few unusually fast nodes, so that the `next` one down is a better level.
bool is_fast_minority(const Cluster& cluster, const Cluster& next, const Support& support,
                      std::optional<double> floor) {
  if (floor && cluster.centre >= *floor && next.centre < *floor) return false;
  const double minority = floor ? minority_with_floor : small_minority;
  return support.reached < negligible_share * support.measured ||
         support.reached < minority * (support.reached + support.outrun);
}

Thresholds thresholds_at(const Cluster& cluster, double noise, std::optional<double> floor, std::size_t rates) {
  const double typical = cluster.centre;
  const double margin =
      std::max(least_margin * typical, slow_deviations * std::min(cluster.deviation, noise * typical));
  // Small, steady differences between nodes widen the cluster, but they are not noise.
  const double scatter = std::min(cluster.deviation, scatter_share_of_bound * noise * typical);
  // A few readings can agree by chance, and then understate the noise.
  const double deviation =
      std::max(scatter, least_noise * typical) * (1 + small_sample_penalty / static_cast<double>(cluster.size));
  // A node just under the floor is retested often. Its readings must not make the whole fleet seem near the floor.
  const double usual_scatter = cluster.size < few_rates ? scatter : std::min(scatter, cluster.spread);
  const double bound = std::max(typical - margin, 0.0);
  const double slow_below = std::max(bound, floor.value_or(0));
  return {.level = {typical, cluster.deviation, slow_below},
          .fleet_bound_gbs = bound,
          .clear_pass_gbs = std::max(slow_below, typical - clear_pass_share_of_margin * margin),
          .chance_gbs = chance_deviations * deviation,
          .clears_floor = floor && typical - cluster_deviations * usual_scatter >= *floor,
          .under_floor =
              floor && typical + under_floor_deviations * cluster.deviation < *floor && 2 * cluster.size >= rates};
}

}  // namespace

std::optional<Thresholds> find_thresholds(const Testbed& testbed, const std::vector<PairRate>& rates) {
  if (rates.empty()) return std::nullopt;
  std::vector<double> sorted(rates.size());
  std::ranges::transform(rates, sorted.begin(), &PairRate::gbs);
  std::ranges::sort(sorted);
  const auto best = best_of_each(testbed, rates);
  const double noise = noise_bound_per_shortfall * shortfall_of(rates, best, 1);

  Cluster cluster = top_cluster(sorted, noise);
  Support support = support_of(cluster, rates, best);
  while (cluster.lowest > sorted.front() && 2 * support.reached < support.measured) {
    const Cluster next = top_cluster(Rates(sorted.begin(), std::ranges::lower_bound(sorted, cluster.lowest)), noise);
    if (!is_fast_minority(cluster, next, support, testbed.floor_gbs)) break;
    cluster = next;
    support = support_of(cluster, rates, best);
  }
  // A small cluster may be just the luckiest readings of a noisy fleet, so estimate the noise from all the readings
  // too.
  const double hidden_noise = cluster.size < few_rates ? shortfall_of(rates, best, deepest_noise) : 0;
  Thresholds thresholds = thresholds_at(cluster, noise, testbed.floor_gbs, rates.size());
  thresholds.chance_gbs =
      std::max(thresholds.chance_gbs, hidden_noise_weight * chance_deviations * hidden_noise * cluster.centre);
  thresholds.of_majority = 2 * support.reached >= support.measured;
  return thresholds;
}

}  // namespace fabricgate::workflow::search
