// Compares the cable plan with LLDP. Then checks for missing and overlong cables, and checks the rails, the mesh and
// oversubscription.
#include "cabling.hpp"
#include "../model/port_names.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using Plan = std::map<End, const Cable*>;

const End& far_end(const Cable& cable, const End& end) {
  return cable.one == end ? cable.other : cable.one;
}

// A cable may be listed twice, once from each end.
Plan index_plan(CablingAudit& audit) {
  Plan plan;
  for (const Cable& cable : audit.context.fabric.cables) {
    if (cable.source != Source::plan) continue;
    for (const End* end : {&cable.one, &cable.other}) {
      const Cable& first = *plan.try_emplace(*end, &cable).first->second;
      if (far_end(first, *end) == far_end(cable, *end) && cable.one != cable.other) continue;
      audit.report.add({"cabling.port-reused", "the cable plan puts two cables in this port"}, {*end});
      for (const End* each : {&first.one, &first.other, &cable.one, &cable.other}) audit.explain(*each);
    }
  }
  if (!plan.empty()) audit.report.checked("one cable to a port");
  return plan;
}

void report_swap(CablingAudit& audit, const Link& link, const Plan& plan) {
  const auto planned_peer = [&](const End& end) {
    const auto found = plan.find(end);
    return found == plan.end() ? nullptr : &far_end(*found->second, end);
  };
  const End* for_lower = planned_peer(link.lower);
  const End* for_upper = planned_peer(link.upper);
  // If one end is in the right device but the wrong port, that is the end that was moved.
  const bool near_upper = for_lower != nullptr && for_lower->device == link.upper.device;
  const bool near_lower = for_upper != nullptr && for_upper->device == link.lower.device;
  const bool from_server = audit.tier(link.lower.device) == 0;
  const bool lower_moved = for_lower == nullptr || (near_lower && !near_upper && !from_server);
  const End& fixed = lower_moved ? link.upper : link.lower;
  const End& moved = lower_moved ? link.lower : link.upper;
  const End& planned_end = lower_moved ? *for_upper : *for_lower;
  const bool certain = !from_server && (near_lower != near_upper || for_lower == nullptr || for_upper == nullptr);
  audit.report.add({"cabling.swapped", "the cable from " + name_of(fixed) + " is plugged into " + name_of(moved) +
                                           ", but belongs in " + name_of(planned_end)},
                   certain ? std::vector{moved} : audit.switch_ends(link.lower, link.upper));
  for (const End* end : {&link.lower, &link.upper, for_lower, for_upper}) {
    if (end != nullptr) audit.explain(*end);
  }
}

void compare_with_lldp(CablingAudit& audit, const Plan& plan) {
  const Fabric& fabric = audit.context.fabric;
  if (plan.empty() || fabric.lldp_devices.empty())
    return audit.report.not_checked(plan_check, plan.empty() ? "no cable plan" : "no LLDP output");
  const std::set<End> reused = audit.explained;
  for (const Link& link : audit.context.wiring.links) {
    if (link.cable->source != Source::lldp) continue;
    if (!plan.contains(link.lower) && !plan.contains(link.upper)) {
      audit.report.not_checked(plan_check, "some cables are not in the plan", link.upper.device);
      continue;
    }
    audit.report.checked(plan_check);
    if (link.planned == nullptr && !reused.contains(link.lower) && !reused.contains(link.upper))
      report_swap(audit, link, plan);
  }
}

struct Optics {
  const char* name;
  int metres;
};

// "DR4+", "XDR4" and "DR4-2" reach further than DR4, so they must not match it.
std::optional<Optics> optics_in(const std::string& text) {
  if (contains(text, "DR4-2")) return std::nullopt;
  const auto words = split(text, " -_/,()");
  for (const Optics optics : {Optics{"VR4", 50}, Optics{"DR4", 500}, Optics{"FR4", 2000}}) {
    for (const char* prefix : {"", "2X", "400G"}) {
      if (has(words, std::string(prefix) + optics.name)) return optics;
    }
  }
  return std::nullopt;
}

std::string metres_text(double metres) {
  std::string text = std::to_string(metres);
  text.erase(text.find_last_not_of('0') + 1);
  if (!is_decimal(text.back())) text.pop_back();
  return text + " m";
}

void check_reach(CablingAudit& audit) {
  constexpr const char* check = "reach of optics";
  for (const Cable& cable : audit.context.fabric.cables) {
    if (cable.source != Source::plan) continue;
    const auto optics = optics_in(cable.optics);
    const std::string run = name_of(cable.one) + " to " + name_of(cable.other);
    if (optics && cable.unclear_length) {
      audit.report.add_inconclusive(
          {"cabling.reach", "a cable's length in the plan is unreadable, or can be read in two ways",
           "Write it in metres with no thousands separator, as in 1200 or 1.2."},
          audit.switch_ends(cable.one, cable.other), run);
    }
    if (!optics || !cable.metres) {
      audit.report.not_checked(check, "some cables have no readable length, or optics other than VR4, DR4 and FR4");
      continue;
    }
    audit.report.checked(check);
    if (*cable.metres <= optics->metres) continue;
    audit.report.add({"cabling.reach", "a cable is longer than the " + std::to_string(optics->metres) +
                                           " m reach of its " + optics->name + " optics"},
                     audit.switch_ends(cable.one, cable.other), metres_text(*cable.metres) + " from " + run);
  }
}

}  // namespace

void check_cabling(const Context& context, Report& report) {
  CablingAudit audit{context, report};
  const Plan plan = index_plan(audit);
  for (const auto& [name, is_switch] : context.fabric.lldp_devices) audit.all_cables_known.insert(name);
  for (const End& end : context.fabric.nameless_neighbours) {
    if (!context.wiring.link_at.contains(end)) audit.all_cables_known.erase(end.device);
  }
  for (const auto& [end, cable] : plan) audit.all_cables_known.insert(end.device);
  if (plan.empty() && context.fabric.lldp_devices.empty())
    return report.not_checked("cabling", "no LLDP output and no cable plan");
  compare_with_lldp(audit, plan);
  check_missing(audit);
  check_reach(audit);
  check_rails(audit);
  check_mesh(audit);
  check_oversubscription(audit);
}

}  // namespace switch_audit
