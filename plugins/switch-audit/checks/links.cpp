// Checks the MTU, speed and state at both ends of each link.
#include <cmath>

#include "fabricgate/text.hpp"
#include "link_ends.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using std::to_string;
using Votes = std::map<int, std::size_t>;

int megabits(double gbps) {
  return static_cast<int>(std::lround(std::clamp(gbps, 0.0, 1e6) * 1000));
}

// A setting on which both ends of a link must agree.
struct Quantity {
  const char* id;
  const char* name;
  std::optional<int> (*of)(const Port&);
  std::string (*text)(int);
};

constexpr Quantity link_mtu{"link.mtu", "MTU", [](const Port& port) { return port.mtu; },
                            [](int bytes) { return to_string(bytes); }};
constexpr Quantity link_speed{
    "link.speed", "speed",
    [](const Port& port) { return port.gbps ? std::optional(megabits(*port.gbps)) : std::nullopt; },
    [](int rate) { return rate % 1000 == 0 ? to_string(rate / 1000) + " Gb/s" : to_string(rate) + " Mb/s"; }};

bool carries_traffic(const Port& port) {
  return port.admin_up != false && (!port.addresses.empty() || !port.vlans.empty() || port.has_qos || port.pfc.any());
}

std::optional<int> mtu_of(const NicSettings& nic) {
  const auto found = nic.settings.find(setting::mtu);
  return found == nic.settings.end() ? std::nullopt : to_number<int>(found->second);
}

// Checks MTU or speed. Call the comparisons from the most reliable to the least, because each port is blamed only once.
class LinkCheck {
 public:
  LinkCheck(const Context& context, const std::vector<const Link*>& links, const Quantity& quantity, Report& report)
      : context_(context), links_(links), quantity_(quantity), report_(report), name_(quantity.name) {}

  void against_profile(int least) {
    for (const auto& [name, config] : context_.fabric.switches) {
      for (const auto& [port_name, port] : config.ports) {
        const End end{name, port_name};
        if (!carries_traffic(port) && !context_.wiring.link_at.contains(end)) continue;
        const auto value = quantity_.of(port);
        if (!value) {
          report_.not_checked(name_, "some ports do not set it", name);
          continue;
        }
        report_.checked(name_);
        if (*value < least) blame(end, *value, "but the profile requires at least", least);
      }
    }
  }

  void against_plan() {
    for (const Link* link : links_) {
      if (link->planned == nullptr || !link->planned->gbps) continue;
      const int planned = megabits(*link->planned->gbps);
      for (const End* end : {&link->lower, &link->upper}) {
        const auto value = value_at(*end);
        if (!value) continue;
        report_.checked(name_);
        settled_.insert(*end);
        if (*value != planned) blame(*end, *value, "but the cable plan has", planned);
      }
    }
  }

  void between_switches() {
    const auto usual = majority_of(votes(false));
    for (const Link* link : links_) {
      if (reaches_server(context_, *link)) continue;
      const auto lower = value_at(link->lower);
      const auto upper = value_at(link->upper);
      if (!lower || !upper) {
        report_.not_checked(name_ + " at both ends",
                            "one end does not set it, or that switch's configuration was not given");
        continue;
      }
      report_.checked(name_);
      settled_.insert({link->lower, link->upper});
      if (*lower == *upper || blamed_.contains(link->lower) || blamed_.contains(link->upper)) continue;
      if (upper == usual) {
        blame(link->lower, *lower, "but the other end and most links have", *upper);
      } else if (lower == usual) {
        blame(link->upper, *upper, "but the other end and most links have", *lower);
      } else {
        blame_both(*link, "the two ends of a link differ in " + name_ + ": " +
                              quantity_.text(std::min(*lower, *upper)) + " and " +
                              quantity_.text(std::max(*lower, *upper)));
      }
    }
  }

  // The smallest MTU or speed limits the whole path, so a low value is a fault even if both ends agree on it.
  void against_similar_links(bool to_servers, Severity severity) {
    const auto usual = majority_of(votes(to_servers));
    if (!usual) return;
    const std::string others = to_servers ? "but most server-facing ports have" : "but most links have";
    for (const Link* link : links_) {
      if (reaches_server(context_, *link) != to_servers) continue;
      if (blamed_.contains(link->lower) || blamed_.contains(link->upper)) continue;
      if (&quantity_ == &link_speed && link->planned != nullptr && link->planned->gbps) continue;
      for (const End* end : {&link->lower, &link->upper}) {
        const auto value = value_at(*end);
        if (!value) continue;
        report_.checked(name_);
        settled_.insert(*end);
        if (*value < *usual) blame(*end, *value, others, *usual, severity);
      }
    }
  }

  void against_nics() {
    Votes all;
    for (const NicSettings& nic : context_.fabric.nics) {
      if (const auto value = mtu_of(nic)) ++all[*value];
    }
    if (all.empty()) return;
    auto usual = context_.profile.host_mtu;
    if (!usual && context_.fabric.nics.size() > 1) usual = majority_of(all);
    const NicIndex nics(context_.fabric);
    for (const Link* link : links_) {
      if (!reaches_server(context_, *link)) continue;
      const NicSettings* nic = nics.find(*link);
      const int sent = nic == nullptr ? 0 : mtu_of(*nic).value_or(0);
      const auto taken = value_at(link->upper);
      if (sent == 0 || !taken) {
        report_.not_checked("NICs' MTU", "a cabled NIC is not in the `doctor` result, or its switch port sets no MTU");
        continue;
      }
      report_.checked("NICs' MTU");
      if (sent <= *taken || blamed_.contains(link->upper)) continue;
      if (!usual) {
        blame_both(*link, "a NIC has an MTU of " + to_string(sent) + ", but its switch port accepts only " +
                              to_string(*taken));
      } else if (*usual > *taken) {
        blame(link->upper, *taken, "but the NIC on this port has", sent);
      } else {
        blame(link->lower, sent, "but its switch port accepts only", *taken);
      }
    }
  }

  // Compares the remaining ports with the rest of their switch. They may differ by design, so this only warns.
  void within_switches() {
    for (const auto& [name, config] : context_.fabric.switches) {
      // Routed ports and VLAN ports are compared separately.
      std::map<bool, Votes> kinds;
      for (const auto& [port_name, port] : config.ports) {
        if (const auto value = quantity_.of(port); value && carries_traffic(port)) ++kinds[port.vlans.empty()][*value];
      }
      for (const auto& [port_name, port] : config.ports) {
        const auto value = quantity_.of(port);
        if (!value || !carries_traffic(port) || settled_.contains({name, port_name})) continue;
        const auto usual = majority_of(kinds[port.vlans.empty()]);
        if (usual && *usual != *value)
          blame({name, port_name}, *value, "but most similar ports on this switch have", *usual, Severity::warning);
      }
    }
  }

 private:
  std::optional<int> value_at(const End& end) const {
    const Port* port = port_at(context_, end);
    return port == nullptr ? std::nullopt : quantity_.of(*port);
  }

  Votes votes(bool to_servers) const {
    Votes counts;
    for (const Link* link : links_) {
      if (reaches_server(context_, *link) != to_servers) continue;
      for (const End* end : {&link->lower, &link->upper}) {
        if (const auto value = value_at(*end)) ++counts[*value];
      }
    }
    return counts;
  }

  void blame(const End& end, int value, const std::string& comparison, int wanted,
             Severity severity = Severity::error) {
    if (!blamed_.insert(end).second) return;
    report_.add({quantity_.id,
                 "the " + name_ + " is " + quantity_.text(value) + ", " + comparison + " " + quantity_.text(wanted),
                 "Set the " + name_ + " to " + quantity_.text(wanted) + ".", severity},
                {end});
  }

  void blame_both(const Link& link, const std::string& message) {
    blamed_.insert({link.lower, link.upper});
    report_.add({quantity_.id, message}, {link.lower, link.upper});
  }

  const Context& context_;
  const std::vector<const Link*>& links_;
  const Quantity& quantity_;
  Report& report_;
  std::string name_;
  std::set<End> blamed_;
  std::set<End> settled_;  // ports already compared with the plan or with other links
};

void check_state(const Context& context, const std::vector<const Link*>& links, Report& report) {
  for (const Link* link : links) {
    for (const End* end : {&link->lower, &link->upper}) {
      const Port* port = port_at(context, *end);
      if (const auto [place, channel] = interface_at(context, *end);
          channel != nullptr && channel != port && channel->admin_up == false) {
        report.add({"link.down", "the port channel is cabled, but shut down"}, {place});
      }
      if (port == nullptr || port->admin_up != false) continue;
      report.add({"link.down", "the port is cabled, but shut down"}, {*end});
    }
  }
}

}  // namespace

void check_links(const Context& context, Report& report) {
  const std::vector<const Link*> links = links_as_planned(context);
  if (links.empty()) report.not_checked("MTU and speed at both ends", "the files show no links");
  check_state(context, links, report);

  LinkCheck mtus(context, links, link_mtu, report);
  if (context.profile.mtu) mtus.against_profile(*context.profile.mtu);
  mtus.between_switches();
  // An MTU that meets the profile is large enough, even if other links have more.
  const Severity narrow = context.profile.mtu ? Severity::warning : Severity::error;
  mtus.against_nics();
  for (const bool to_servers : {false, true}) mtus.against_similar_links(to_servers, narrow);
  mtus.within_switches();

  LinkCheck speeds(context, links, link_speed, report);
  speeds.against_plan();
  speeds.between_switches();
  for (const bool to_servers : {false, true}) speeds.against_similar_links(to_servers, Severity::warning);
}

}  // namespace switch_audit
