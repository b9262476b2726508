#include "judge/links/health.hpp"

#include <span>
#include <utility>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"
#include "judge/links/cables.hpp"
#include "judge/links/counters.hpp"
#include "judge/links/kernel_events.hpp"

namespace fabricgate::judge {
namespace {

class HealthCheck {
 public:
  HealthCheck(const LinkReading& reading, const CounterRules& rules, std::vector<Finding>& findings)
      : reading_(reading), node_(reading.node), rules_(rules), findings_(findings), found_before_(findings.size()) {}

  LinkJudgement run(const std::optional<LinkState>& earlier) {
    std::vector<Link> links = list_links(node_, reading_.nics, reading_.facts);
    if (earlier) resume_from(*earlier, links);
    follow_earlier_links(links);
    for (Link& link : links) check_link(link);
    check_gpus();
    check_kernel_log();
    report_unread(links);
    hold_events();

    LinkJudgement judgement{.health = {.node = node_.host, .compared_seconds = compared_seconds_}};
    for (Link& link : links) judgement.health.links.push_back(std::move(link.status));
    state_.host = node_.host;
    state_.boot_id = reading_.facts.boot_id;
    state_.at = reading_.ended;
    if (!overtaken_) judgement.state = std::move(state_);
    return judgement;
  }

 private:
  void resume_from(const LinkState& earlier, const std::vector<Link>& links) {
    const std::string& boot = reading_.facts.boot_id;
    const bool knows_boots = !boot.empty() && !earlier.boot_id.empty();
    if (knows_boots ? boot == earlier.boot_id : earlier.host == node_.host) {
      state_ = earlier;
      // Either command may have read a counter first, so a difference between the two readings means nothing.
      overtaken_ = reading_.began < state_.at && state_.at <= reading_.ended;
      if (!overtaken_) compared_seconds_ = std::max(0.0, reading_.ended - state_.at);
    } else if (earlier.host == node_.host) {
      state_.next_kernel_event = 0;
      report_links_lost_in_reboot(earlier, links);
      findings_.push_back(node_finding(node_, "", "watch.rebooted"_id,
                                       "the node has rebooted since the last reading, so this one starts anew",
                                       /*remedy=*/"", Severity::info));
    } else {
      findings_.push_back(
          node_warning(node_, "", "watch.other-node"_id,
                       "the last reading is of the node " + earlier.host + ", so this one starts anew"));
    }
  }

  // The node may have been switched off to remove the card, so this is only a warning.
  void report_links_lost_in_reboot(const LinkState& earlier, const std::vector<Link>& links) {
    for (const LinkRecord& record : earlier.links) {
      const auto is_same = [&](const Link& link) { return is_record_of(record, link.status); };
      if (!record.was_up || record.pci.empty() || pci::find(node_, record.pci) != nullptr ||
          std::ranges::any_of(links, is_same))
        continue;
      events_.push_back(node_warning(node_, record.nic, "link.lost"_id,
                                     record.name + " (" + record.pci + ") did not come back after the reboot"));
    }
  }

  // Whether the other checks found this.
  bool is_reported(const std::string& device, std::initializer_list<const char*> ids) const {
    return std::ranges::any_of(std::span(findings_).first(found_before_), [&](const Finding& finding) {
      return finding.device == device && has(ids, finding.id);
    });
  }

  // Detection cannot tell a link that died from one that never had a cable, and cannot see a NIC that is gone.
  void follow_earlier_links(std::vector<Link>& links) {
    std::erase_if(state_.links, [&](const LinkRecord& record) {
      const auto is_same = [&](const Link& link) { return is_record_of(record, link.status); };
      if (std::ranges::any_of(links, is_same)) return false;
      std::optional<Link> link = find_link(node_, record.name, record.port, record.nic, reading_.facts);
      const bool is_chosen = std::ranges::count(reading_.nics, record.nic, &Nic::name) != 0;
      if (!record.was_up || (link && reading_.nics_are_named && !is_chosen)) return true;
      if (link) {
        links.push_back(std::move(*link));
        return false;
      }
      // If its card is still there, the link was renamed or given to a container.
      if (pci::find(node_, record.pci) != nullptr) return true;
      const LinkStatus gone{.name = record.name, .port = record.port, .nic = record.nic, .pci = record.pci};
      findings_.push_back(link_finding(
          node_, gone, "link.lost"_id, Severity::error,
          gone.label() + (record.pci.empty() ? " is gone" : " (" + record.pci + ") is gone from the PCI bus")));
      return false;
    });
  }

  static bool is_record_of(const LinkRecord& record, const LinkStatus& link) {
    return record.name == link.name && record.port == link.port;
  }

  // A name may pass to another card, and then nothing that is known of it holds.
  LinkRecord& record_of(const LinkStatus& link) {
    auto found = std::ranges::find_if(state_.links, [&](const LinkRecord& one) { return is_record_of(one, link); });
    if (found == state_.links.end()) found = state_.links.emplace(found);
    if (found->name.empty() || found->pci != link.pci) *found = {.name = link.name, .port = link.port, .pci = link.pci};
    found->nic = link.nic;
    return *found;
  }

  void check_link(Link& link) {
    LinkStatus& status = link.status;
    LinkRecord& record = record_of(status);
    if (status.cable && !status.cable->serial.empty()) note_cable(status, status.cable->serial, record);
    compare_state(status, record);
    if (!overtaken_) {
      const Interval interval{reading_.ended - compared_seconds_.value_or(0), reading_.ended};
      std::ranges::move(compare_counters(node_, rules_, interval, link, record), std::back_inserter(events_));
    }
    for (const std::string_view kind : spellings(LinkEvent())) record.totals.try_emplace(std::string(kind), 0);
    status.totals = record.totals;
    std::ranges::move(check_cable(node_, status, rules_.all()), std::back_inserter(findings_));
    if (auto saturation = find_saturation(node_, rules_, link)) findings_.push_back(std::move(*saturation));
  }

  // A repair makes the link flap, and the old cable's errors do not count against the new one.
  void note_cable(const LinkStatus& link, const std::string& serial, LinkRecord& record) {
    if (!record.cable_serial.empty() && record.cable_serial != serial) {
      record.counters.clear();
      record.recent.clear();
      std::erase_if(state_.past, [&](const PastFinding& past) { return past.finding.device == link.nic; });
      findings_.push_back(link_finding(node_, link, "cable.replaced"_id, Severity::info,
                                       link.label() + " has a new cable in place of " + record.cable_serial));
    }
    record.cable_serial = serial;
    for (Finding& finding : findings_) {
      const bool may_be_cable = has(std::array{"port.down"_id, "port.slow"_id, "port.untrained"_id}, finding.id);
      if (may_be_cable && finding.device == link.name) finding.message += " (cable " + serial + ")";
    }
  }

  void compare_state(const LinkStatus& link, LinkRecord& record) {
    const auto report = [&](const char* id, const std::string& message) {
      findings_.push_back(link_finding(node_, link, id, Severity::error, link.label() + message));
    };
    if (!link.up && !is_reported(link.nic, {"port.down"_id})) {
      // A link that was never seen up, such as a bond's spare member, may have no cable.
      findings_.push_back(
          link_finding(node_, link, "port.down"_id, record.was_up ? Severity::error : Severity::warning,
                       link.label() + " is down" + (record.was_up ? ", and was up in an earlier reading" : "")));
    }
    if (link.rate_gbps && link.rate_gbps < record.best_gbps &&
        !is_reported(link.nic, {"port.slow"_id, "port.untrained"_id}))
      report("link.slowed"_id,
             fmt::format(" fell from {:g} to {:g} Gb/s", record.best_gbps.value_or(0), *link.rate_gbps));
    if (link.pcie_width && link.pcie_width < record.best_width && !is_reported(link.nic, {"pcie.link"_id}))
      report("pcie.narrowed"_id,
             fmt::format(" fell from PCIe x{} to x{}", record.best_width.value_or(0), *link.pcie_width));
    record.was_up = record.was_up || link.up;
    record.best_gbps = std::max(record.best_gbps, link.rate_gbps);
    record.best_width = std::max(record.best_width, link.pcie_width);
  }

  void check_gpus() {
    for (const std::string& address : node_.gpus) {
      if (pci::find(node_, address) != nullptr) state_.gpu_widths.try_emplace(address, 0);
    }
    for (auto& [address, best] : state_.gpu_widths) {
      const PciDevice* gpu = pci::find(node_, address);
      const int width = gpu != nullptr ? gpu->link_width.value_or(0) : 0;
      if (gpu == nullptr) {
        findings_.push_back(
            node_finding(node_, address, "gpu.lost"_id, "GPU " + address + " is gone from the PCI bus"));
      } else if (width != 0 && width < best && !is_reported(address, {"pcie.link"_id})) {
        findings_.push_back(node_warning(node_, address, "pcie.narrowed"_id,
                                         fmt::format("GPU {} fell from PCIe x{} to x{}", address, best, width)));
      }
      best = std::max(best, width);
    }
  }

  void check_kernel_log() {
    std::vector<KernelEvent> events = reading_.facts.kernel_events.value_or(std::vector<KernelEvent>());
    for (const KernelEvent& known : std::exchange(state_.lasting_events, {})) {
      const auto is_same = [&](const KernelEvent& event) { return event.code == known.code && event.pci == known.pci; };
      if (std::ranges::none_of(events, is_same)) events.push_back(known);
    }
    std::ranges::copy_if(events, std::back_inserter(state_.lasting_events),
                         [&](const KernelEvent& event) { return lasts_until_reboot(event, rules_.all()); });
    std::ranges::move(judge_kernel_events(node_, events, state_.next_kernel_event, rules_.all()),
                      std::back_inserter(events_));
    if (!reading_.facts.kernel_events) return;
    std::uint64_t next = state_.next_kernel_event.value_or(0);
    for (const KernelEvent& event : events) next = std::max(next, event.sequence + 1);
    state_.next_kernel_event = next;
  }

  void report_unread(const std::vector<Link>& links) {
    std::map<std::string, std::vector<std::string>> links_by_gap;
    for (const Link& link : links) {
      const auto is_flaps = [](const CounterRule* rule) { return rule->kind == LinkEvent::flap; };
      const auto counts_flaps = [&](const auto& entry) {
        return std::ranges::any_of(rules_.of(entry.first), is_flaps);
      };
      if (std::ranges::none_of(link.counters, counts_flaps))
        links_by_gap["flaps (no counter shows them)"].push_back(link.status.label());
      const auto cable = std::ranges::find(reading_.facts.cables, link.status.pci, &CableOutput::pci);
      if (cable == reading_.facts.cables.end() || link.status.cable || link.status.port > 1) continue;
      const std::string why = cable->failure.empty() ? "mlxlink's output has no figures" : cable->failure;
      links_by_gap["the cable (" + why + ")"].push_back(link.status.label());
    }
    std::vector<std::string> gaps;
    gaps.reserve(links_by_gap.size() + 1);
    for (const auto& [gap, names] : links_by_gap) gaps.push_back("on " + fold_hosts(names) + ", " + gap);
    if (!node_.gpus.empty() && !reading_.facts.kernel_events)
      gaps.emplace_back(node_.captured ? "Xid lines (the capture has no kernel log)"
                                       : "Xid lines (only root may read /dev/kmsg)");
    if (gaps.empty()) return;
    findings_.push_back(node_finding(node_, "", "link.not-checked"_id, "not checked: " + join(gaps, "; "),
                                     /*remedy=*/"", Severity::info));
  }

  // Reports this reading's events, and repeats the recent ones that nothing as severe has replaced. A command that was
  // overtaken repeats what the other one found, because it cannot see that for itself.
  void hold_events() {
    const auto is_same = [](const Finding& one, const Finding& other) {
      return one.id == other.id && one.device == other.device;
    };
    std::erase_if(state_.past, [&](const PastFinding& past) {
      const double age = reading_.ended - past.at;
      const bool is_held =
          past.pending || (age >= 0 && age < reading_.hold_seconds) || (overtaken_ && past.at == state_.at);
      return !is_held || std::ranges::any_of(events_, [&](const Finding& event) {
        return is_same(event, past.finding) && event.severity <= past.finding.severity;
      });
    });
    for (PastFinding& past : state_.past) {
      past.pending = false;
      Finding& repeated = findings_.emplace_back(past.finding);
      repeated.message += "; seen " + format_duration(reading_.ended - past.at) + " ago";
    }
    for (const Finding& event : events_) {
      findings_.push_back(event);
      if (event.severity != Severity::info) state_.past.push_back({reading_.ended, event});
    }
  }

  const LinkReading& reading_;
  const NodeFacts& node_;
  const CounterRules& rules_;
  std::vector<Finding>& findings_;
  std::size_t found_before_;
  std::vector<Finding> events_;  // findings about what happened since the last reading
  LinkState state_;
  std::optional<double> compared_seconds_;
  bool overtaken_ = false;
};

}  // namespace

LinkJudgement judge_link_health(const LinkReading& reading, const std::optional<LinkState>& earlier,
                                const CounterRules& rules, std::vector<Finding>& findings) {
  return HealthCheck(reading, rules, findings).run(earlier);
}

}  // namespace fabricgate::judge
