// The thresholds for a link's health, from configs/reference/links.yaml and the user's own files.
#pragma once

#include <map>

#include "fabricgate/finding.hpp"

namespace fabricgate::inline model {

enum class LinkEvent { flap, errors, drops, retransmission, pause };
constexpr std::array<std::string_view, 5> spellings(LinkEvent) {
  return {"flap", "errors", "drops", "retransmission", "pause"};
}

struct LinkThreshold {
  std::optional<double> warn_above;
  std::optional<double> fail_above;

  // Null if the value is within both limits.
  std::optional<Severity> judge(double value) const {
    if (fail_above && value > *fail_above) return Severity::error;
    return warn_above && value > *warn_above ? std::optional(Severity::warning) : std::nullopt;
  }
  double limit_for(Severity severity) const {
    return (severity == Severity::error ? fail_above : warn_above).value_or(0);
  }
};

// How far a counter may rise within a time.
struct CounterRule {
  std::string name;
  LinkEvent kind = LinkEvent::errors;
  std::vector<std::string> counters;  // patterns
  bool plugin_counters = false;       // it also covers the plugins' counters of this kind that no rule names
  double window_seconds = 0;
  double min_gbps = 0;  // it applies only to links that are at least this fast
  LinkThreshold threshold;
  std::optional<double> lifetime_above;  // a total up to this is never compared with those of the port's peers
};

enum class KernelAction { fail, warn, by_line, ignore };
constexpr std::array<std::string_view, 4> spellings(KernelAction) {
  return {"fail", "warn", "by-line", "ignore"};
}

struct KernelRule {
  std::string type;                        // as in KernelEvent
  std::vector<std::pair<int, int>> codes;  // ranges, with both ends; empty for any code
  bool only_fatal = false;                 // it applies only to a line that calls itself fatal
  KernelAction action = KernelAction::warn;
  bool until_reboot = false;  // the fault remains until the node is rebooted
  std::string means;
  std::string remedy;
};

struct LinkRules {
  std::vector<CounterRule> counters;
  std::map<std::string, int> counter_bits;      // the widths of the counters that stop at their maximum
  std::map<std::string, LinkThreshold> cables;  // by the name of the figure, as in "raw-ber"
  std::optional<double> peer_factor;            // how many times its peers' median a port's total may be
  std::vector<KernelRule> kernel;               // the first that fits applies
};

}  // namespace fabricgate::inline model
