#include "judge/verdict/nics.hpp"

#include <tuple>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/device_list.hpp"
#include "judge/verdict/similar_hosts.hpp"

namespace fabricgate::judge {
namespace {

using Ports = std::vector<ListedPort>;
using Names = std::set<std::string>;

Names names_in(const Ports& ports) {
  Names names;
  for (const ListedPort& port : ports) names.insert(port.device);
  return names;
}

Names used_on(const Run& run, const std::string& host) {
  const auto found = run.devices_of_host.find(host);
  return found == run.devices_of_host.end() ? Names() : found->second;
}

Names without(Names names, const Ports& ports) {
  for (const ListedPort& port : ports) names.erase(port.device);
  return names;
}

bool is_unopened(const HostLog& host, const std::string& nic) {
  return host.unopened.contains(nic);
}

// `missing` is empty if the hosts name their NICs differently, so that only the count shows that a NIC is missing.
Finding lost_nics(const NamedHost& host, const Names& missing, const std::string& comparison) {
  const bool denied = !missing.empty() &&
                      std::ranges::all_of(missing, [&](const std::string& nic) { return is_unopened(host.log, nic); });
  Finding finding{
      .id = "nic.not-opened"_id,
      .node = host.name,
      .message = fmt::format("NCCL {} {}: {}", denied ? "could not open" : "did not list",
                             missing.empty() ? "every compute NIC" : join(missing), comparison),
      .remedy =
          denied ? "Check that the job was given the NIC's file in /dev/infiniband and may write to it, and read "
                   "dmesg."
                 : "Run ibv_devinfo inside the job. Check that the port is active, and that NCCL_IB_HCA includes it."};
  if (missing.size() == 1) finding.device = *missing.begin();
  for (const std::string& nic : missing) {
    if (is_unopened(host.log, nic) && finding.evidence.size() < 2)
      finding.evidence.push_back(host.log.unopened.at(nic));
  }
  finding.evidence.push_back(*host.log.port_list);
  return finding;
}

std::optional<Finding> lacks_intended(const NamedHost& host, const Names& intended) {
  Names missing = without(intended, host.log.ports);
  // A NIC may be absent because the list reached NCCL's limit, or because a network plugin uses its own names, in which
  // case no name matches. Then count only the NICs that NCCL says it could not open.
  if (host.log.list_is_full || missing.size() == intended.size())
    std::erase_if(missing, [&](const std::string& nic) { return !is_unopened(host.log, nic); });
  if (missing.empty()) return std::nullopt;
  return lost_nics(
      host, missing,
      fmt::format("it ran with {} of {}", intended.size() - missing.size(), counted(intended.size(), "compute NIC")));
}

// Reports NICs that NCCL_IB_HCA names and NCCL could not open. NCCL tries every device before it applies NCCL_IB_HCA,
// so in a container most "Unable to open" warnings are about other jobs' NICs.
std::optional<Finding> lacks_requested(const NamedHost& host) {
  const std::string setting = value_of(host.log.settings, "NCCL_IB_HCA");
  if (setting.starts_with('^')) return std::nullopt;
  Names missing;
  for (const std::string& entry : split(setting, "=,")) {
    const std::string nic = entry.substr(0, entry.find(':'));
    if (is_unopened(host.log, nic)) missing.insert(nic);
  }
  missing = without(missing, host.log.ports);
  if (missing.empty()) return std::nullopt;
  Finding finding = lost_nics(
      host, missing,
      fmt::format("NCCL_IB_HCA asks for more than the {} that it ran with", counted(host.log.ports.size(), "port")));
  // If the host has a port for each rank, make this a warning and not an error: a job on part of a node may have been
  // given only the NICs of its own GPUs.
  if (host.log.ports.size() >= host.log.ranks.size()) finding.severity = Severity::warning;
  return finding;
}

// Compares each host in a group with the hosts that listed more ports.
class Comparison {
 public:
  Comparison(const Run& run, const std::map<std::string, Ports>& ports, const HostGroup& group)
      : run_(run), ports_(ports), size_(group.size()) {
    for (const NamedHost& host : group) by_count_[ports.at(host.name).size()].push_back(host);
  }

  std::optional<Finding> find_loss(const NamedHost& host) const {
    const Ports& own = ports_.at(host.name);
    std::size_t with_as_many = 0;
    for (const auto& [count, hosts] : by_count_) {
      if (count <= own.size()) break;
      with_as_many += hosts.size();
      const NamedHost& similar = hosts.front();
      // No NIC is missing if the host lists as many ports in total as the similar host. Some of its ports merely differ
      // in name or speed from the ports that carried traffic.
      if (host.log.ports.size() >= similar.log.ports.size()) continue;
      const Names missing = find_missing(host, ports_.at(similar.name));
      // If only a minority of hosts have the NIC and they leave it idle, it is a spare, and the others lack nothing.
      const bool denied =
          std::ranges::any_of(missing, [&](const std::string& nic) { return is_unopened(host.log, nic); });
      const Names used = used_on(run_, similar.name);
      const bool needed = used.size() > own.size() ||
                          std::ranges::any_of(missing, [&](const std::string& nic) { return used.contains(nic); });
      if (2 * with_as_many < size_ && !denied && !needed) continue;
      Finding finding = lost_nics(
          host, missing,
          fmt::format("it ran with {}, but {} ran with {}", counted(own.size(), "port"), similar.name, count));
      finding.evidence.push_back(*similar.log.port_list);
      return finding;
    }
    return std::nullopt;
  }

 private:
  Names find_missing(const NamedHost& host, const Ports& theirs) const {
    const Ports& own = ports_.at(host.name);
    Names absent;
    for (const ListedPort& port : theirs) {
      const auto is_it = [&](const ListedPort& other) { return is_same_port(other, port); };
      if (std::ranges::none_of(host.log.ports, is_it)) absent.insert(port.device);
    }
    if (without(names_in(own), theirs).empty()) return absent;
    // The hosts name their NICs differently, so only the host's own warnings can show which NICs it lacks.
    Names unopened;
    for (const auto& [nic, quote] : host.log.unopened) unopened.insert(nic);
    unopened = without(unopened, host.log.ports);
    return unopened.size() <= theirs.size() - own.size() ? unopened : Names();
  }

  const Run& run_;
  const std::map<std::string, Ports>& ports_;
  std::size_t size_;
  std::map<std::size_t, HostGroup, std::greater<>> by_count_;
};

}  // namespace

void judge_used_nics(const Run& run, const Criteria& criteria, Judgement& judgement) {
  for (const auto& [host, intended] : criteria.nics) {
    const Names used = used_on(run, host);
    if (used == Names(intended.begin(), intended.end())) continue;
    judgement.findings.push_back(
        {.id = "transport.wrong-nic"_id,
         .node = host,
         .message = "the ranks used " + (used.empty() ? "no NIC" : join(used)) + ", not " + join(intended)});
  }
}

void judge_listed_nics(const Run& run, const Criteria& criteria, Judgement& judgement) {
  const std::map<std::string, Ports> ports = compute_ports(run);
  const auto intended_on = [&](const NamedHost& host) {
    const auto found = criteria.nics.find(host.name);
    return found == criteria.nics.end() ? Names() : Names(found->second.begin(), found->second.end());
  };
  // A live run has already compared the nodes' NICs, so here compare only hosts that were given the same number of
  // NICs.
  const auto given_count = [&](const NamedHost& host) {
    return std::pair(intended_on(host).size(),
                     criteria.live ? split(value_of(host.log.settings, "NCCL_IB_HCA"), ",").size() : 0);
  };
  std::vector<Finding> findings;
  for (const HostGroup& similar : similar_hosts(run)) {
    std::map<std::pair<std::size_t, std::size_t>, HostGroup> by_given_count;
    for (const NamedHost& host : similar) {
      if (!host.log.ports.empty()) by_given_count[given_count(host)].push_back(host);
    }
    for (const auto& [count, group] : by_given_count) {
      const Comparison comparison(run, ports, group);
      for (const NamedHost& host : group) {
        auto loss = lacks_intended(host, intended_on(host));
        if (!loss && !host.log.list_is_full) loss = comparison.find_loss(host);
        if (!loss && !criteria.nics.contains(host.name) && !run.devices_of_host.empty()) loss = lacks_requested(host);
        if (loss) findings.push_back(std::move(*loss));
      }
    }
  }
  add_host_findings(std::move(findings), run, judgement);
}

std::map<std::string, std::vector<ListedPort>> compute_ports(const Run& run) {
  // A port's family is its name without digits: mlx5_0 and mlx5_12 share a family, and mlx5_bond_0 does not.
  const auto kind_of = [](const ListedPort& port) {
    std::string family = port.device;
    std::erase_if(family, [](char letter) { return letter >= '0' && letter <= '9'; });
    return std::tuple(family, port.link_layer, port.speed_mbps);
  };
  std::set<std::tuple<std::string, std::string, int>> used_kinds;
  for (const auto& [name, host] : run.host_logs) {
    const Names used = used_on(run, name);
    for (const ListedPort& port : host.ports) {
      if (used.contains(port.device)) used_kinds.insert(kind_of(port));
    }
  }
  std::map<std::string, Ports> ports;
  for (const auto& [name, host] : run.host_logs) {
    std::ranges::copy_if(host.ports, std::back_inserter(ports[name]), [&](const ListedPort& port) {
      return used_kinds.empty() || used_kinds.contains(kind_of(port));
    });
  }
  return ports;
}

}  // namespace fabricgate::judge
