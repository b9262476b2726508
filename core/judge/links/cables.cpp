#include "judge/links/cables.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

class CableCheck {
 public:
  CableCheck(const NodeFacts& node, const LinkStatus& link, const CableStatus& cable, const LinkRules& rules)
      : node_(node), link_(link), cable_(cable), rules_(rules) {}

  std::vector<Finding> run() {
    // A link makes errors while it trains, and they dominate a rate that covers only a short time.
    constexpr double settled_minutes = 10;
    if (link_.up && cable_.minutes_since_clear.value_or(settled_minutes) >= settled_minutes) check_signal();
    for (const CableSensor& sensor : cable_.sensors) check_sensor(sensor);
    if (!cable_.advice.empty())
      add("cable.advice"_id, Severity::warning, "the firmware of " + link_.label() + " reports: " + cable_.advice);
    return findings_;
  }

 private:
  void add(const char* id, Severity severity, const std::string& message) {
    findings_.push_back(link_finding(node_, link_, id, severity, message));
  }

  LinkThreshold threshold(const std::string& name) const {
    return rules_.cables.contains(name) ? rules_.cables.at(name) : LinkThreshold();
  }

  void check_figure(const char* id, const std::string& rule, const std::string& what, double value) {
    const auto severity = threshold(rule).judge(value);
    if (!severity) return;
    add(id, *severity,
        fmt::format("the {} of {} is {:.9g}, above the threshold of {:.9g}", what, link_.label(), value,
                    threshold(rule).limit_for(*severity)));
  }

  void check_signal() {
    constexpr int first_high_bin = 7;
    const auto check_ber = [&](const std::string& stage, const std::string& rule) {
      if (cable_.ber.contains(stage)) check_figure("cable.ber"_id, rule, stage + " BER", cable_.ber.at(stage));
    };
    check_ber("raw", "raw-ber");
    // InfiniBand resends what FEC cannot correct, so only its symbol errors reach the job.
    check_ber(cable_.ber.contains("symbol") ? "symbol" : "effective", "uncorrected-ber");
    check_figure("cable.fec"_id, "effective-errors", "count of errors left after FEC",
                 cable_.effective_errors.value_or(0));
    std::pair<double, std::string> fullest;
    for (const auto& [bin, count] : cable_.fec_bins) {
      if (to_number<int>(bin) >= first_high_bin) fullest = std::max(fullest, std::pair(count, bin));
    }
    check_figure("cable.fec"_id, "high-fec-bins", "count in FEC bin " + fullest.second, fullest.first);
  }

  void check_sensor(const CableSensor& sensor) {
    constexpr double dark_dbm = -40;
    if (!sensor.low || !sensor.high) return;
    const bool is_power = sensor.unit == "dBm";
    double excess = 0;
    std::size_t worst = 0;
    for (std::size_t lane = 0; lane < sensor.values.size(); ++lane) {
      const double value = sensor.values[lane];
      // A link cannot be up without light on the lanes that it uses, so a dark lane is a spare one.
      const bool is_off = is_power ? value <= dark_dbm : sensor.name == "bias" && value == 0;
      const double beyond = std::max(*sensor.low - value, value - *sensor.high);
      if (beyond > excess && !(is_off && link_.up)) std::tie(excess, worst) = std::pair(beyond, lane);
    }
    const auto severity = threshold(is_power ? "optical-power" : "other-sensors").judge(excess);
    if (!severity) return;
    std::string what = sensor.name;
    std::ranges::replace(what, '_', ' ');
    // On a link that is down, the reading only helps to explain why.
    add("cable.optics"_id, link_.up ? *severity : Severity::warning,
        fmt::format("the {} of {} is {:g} {}{}, outside the module's limits of {:g} to {:g}", what, link_.label(),
                    sensor.values[worst], sensor.unit,
                    sensor.values.size() > 1 ? fmt::format(" on lane {}", worst) : "", *sensor.low, *sensor.high));
  }

  const NodeFacts& node_;
  const LinkStatus& link_;
  const CableStatus& cable_;
  const LinkRules& rules_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> check_cable(const NodeFacts& node, const LinkStatus& link, const LinkRules& rules) {
  return link.cable ? CableCheck(node, link, *link.cable, rules).run() : std::vector<Finding>();
}

}  // namespace fabricgate::judge
