// Makes the audit inconclusive if the files could not show whether the fabric meets the profile.
#include <algorithm>

#include "fabricgate/text.hpp"
#include "lossless.hpp"

namespace switch_audit {
namespace {

class ProfileCoverage {
 public:
  ProfileCoverage(const Context& context, Report& report) : context_(context), report_(report) {
    // A switch that only shows up as another's neighbour may be outside the fabric.
    const auto note = [&](const std::string& name) {
      if (tier_in(context.wiring, name) > 0 && !context.fabric.switches.contains(name)) unconfigured_.insert(name);
    };
    for (const auto& [name, is_switch] : context.fabric.lldp_devices) note(name);
    for (const Cable& cable : context.fabric.cables) {
      if (cable.source != Source::plan) continue;
      note(cable.one.device);
      note(cable.other.device);
    }
  }

  void run() {
    const Profile& profile = context_.profile;
    if (profile.priority)
      need_on_every_switch("lossless-priority", "PFC", [&](const SwitchConfig& config) {
        return has_adaptive_routing(config) == true && profile.priority != adaptive_priority;
      });
    if (profile.dscp) need_on_every_switch("dscp", "DSCP to class");
    if (profile.congestion_control == "dcqcn") need_on_every_switch("congestion-control", "ECN");
    if (profile.mtu)
      need_on_every_switch("mtu", "MTU", [](const auto& config) { return !config.tables.contains(Table::ports); });
    if (profile.adaptive_routing == true) need_on_every_switch("adaptive-routing", "adaptive routing");
    // config_db.json does not show adaptive routing, so QoS that is set by hand stands for it being off.
    if (profile.adaptive_routing == false)
      need("adaptive-routing", report_.ran("adaptive routing") || report_.ran("PFC"));
    if (profile.rails) need("rails", !report_.skipped("cabling") && !report_.skipped("the number of rails"));
    if (profile.rail_optimised == true) need("rail-optimised", report_.ran("rails"));
    if (profile.oversubscription)
      need("oversubscription",
           report_.ran("uplinks against downlinks") && !report_.skipped("the profile's oversubscription"));
    // The NICs' keys are for `doctor`. They count here only if the profile has no other.
    if (keys_ == 0 && profile.congestion_control)
      need("congestion-control", report_.ran("the NICs' congestion control"));
    if (keys_ == 0 && profile.host_mtu) need("host-mtu", report_.ran("NICs' MTU"));
    for (const auto& [names, keys] : unchecked_) report_unchecked(keys, names);
  }

 private:
  void need(const std::string& key, bool checked, const std::set<std::string>& where = {}) {
    ++keys_;
    if (!checked) unchecked_[where].push_back("`" + key + "`");
  }

  void need_on_every_switch(const std::string& key, const std::string& check,
                            const std::function<bool(const SwitchConfig&)>& lacks_evidence = {}) {
    std::set<std::string> names = unconfigured_;
    for (const auto& [name, config] : context_.fabric.switches) {
      if (report_.skipped(check, name) || (lacks_evidence && lacks_evidence(config))) names.insert(name);
    }
    need(key, names.empty() && !context_.fabric.switches.empty(), names);
  }

  void report_unchecked(const std::vector<std::string>& keys, const std::set<std::string>& names) {
    report_.add_inconclusive(
        {"audit.profile", "the files do not show enough to check the profile's " + fabricgate::join(keys) +
                              (names.empty() ? "" : " on " + some_of({names.begin(), names.end()}))});
  }

  const Context& context_;
  Report& report_;
  std::set<std::string> unconfigured_;  // switches of the fabric whose configuration was not read
  std::map<std::set<std::string>, std::vector<std::string>> unchecked_;  // keys, by the switches that lack evidence
  int keys_ = 0;
};

}  // namespace

void check_profile_coverage(const Context& context, Report& report) {
  // A fault stops some later checks, and decides the verdict anyway.
  if (!report.has_errors()) ProfileCoverage(context, report).run();
}

}  // namespace switch_audit
