#include "judge/diagnosis/host_differences.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/secrets.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/process_log.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t most_values = 4;

// The hosts that have each value of one trait.
class Tally {
 public:
  void add(const std::string& value, const std::string& host, const std::optional<Quote>& quote = {}) {
    std::vector<std::string>& hosts = hosts_[value];
    if (hosts.empty() && quote && quotes_.size() < most_values) quotes_.push_back(*quote);
    hosts.push_back(host);
  }

  std::size_t values() const { return hosts_.size(); }

  // As in "`lead`: 2.25.1 on gpu03; 2.23.4 on gpu[01-02]", with the rarest value first.
  Finding finding(const char* id, const std::string& lead) const {
    std::multimap<std::size_t, std::string> by_count;
    for (const auto& [value, hosts] : hosts_) by_count.emplace(hosts.size(), value + " on " + fold_hosts(hosts));
    std::vector<std::string> parts;
    for (const auto& [count, part] : by_count) {
      if (parts.size() < most_values) parts.push_back(part);
    }
    if (parts.size() < values()) parts.push_back("and " + counted(values() - parts.size(), "more value"));
    return {.id = id, .severity = Severity::warning, .message = lead + ": " + join(parts, "; "), .evidence = quotes_};
  }

 private:
  std::map<std::string, std::vector<std::string>> hosts_;
  std::vector<Quote> quotes_;
};

std::set<std::string> link_layers_of(const HostLog& host) {
  std::set<std::string> layers;
  for (const ListedPort& port : host.longest_list) layers.insert(port.link_layer);
  return layers;
}

// These differ by design, or only rank 0 reads them.
bool is_per_host(const std::string& name) {
  constexpr std::array patterns{"NCCL_DEBUG*", "NCCL_HOSTID", "NCCL_COMM_ID", "NCCL_*DUMP_FILE*", "NCCL_RAS_ADDR"};
  return std::ranges::any_of(patterns, [&](const char* pattern) { return matches(pattern, name); });
}

// NCCL logs a setting when it first reads it. So a host lacks one only if it got as far as a host that has it.
void compare_settings(const Run& run, std::vector<Finding>& findings) {
  constexpr std::size_t most_settings = 5;
  std::map<std::string, Progress> read_by;
  for (const auto& [name, host] : run.host_logs) {
    for (const auto& [setting, value] : host.settings) {
      if (!is_per_host(setting) && !names_a_secret(setting + "=" + value))
        read_by[setting] = std::max({read_by[setting], host.progress, Progress::chose_network});
    }
  }
  std::size_t reported = 0;
  for (const auto& [setting, progress] : read_by) {
    Tally tally;
    for (const auto& [name, host] : run.host_logs) {
      if (host.settings.contains(setting)) {
        tally.add(host.settings.at(setting), name);
      } else if (host.interface && host.progress >= progress) {
        tally.add("not logged", name);
      }
    }
    if (tally.values() > 1 && ++reported <= most_settings)
      findings.push_back(tally.finding("hosts.setting"_id, setting + " differs between the hosts"));
  }
}

}  // namespace

std::vector<Finding> find_host_differences(const Run& run) {
  Tally versions;
  Tally layers;
  Tally ports;
  for (const auto& [name, host] : run.host_logs) {
    if (host.nccl_version) versions.add(version_text(*host.nccl_version), name, host.version_line);
    if (host.longest_list.empty()) continue;
    layers.add(join(link_layers_of(host), " and "), name, host.port_list);
    ports.add(std::to_string(host.longest_list.size()), name, host.port_list);
  }
  std::vector<Finding> findings;
  const auto report = [&](const Tally& tally, const char* id, const std::string& lead) {
    if (tally.values() > 1) findings.push_back(tally.finding(id, lead));
  };
  report(versions, "hosts.nccl-version"_id, "the hosts run different versions of NCCL");
  report(layers, "hosts.link-layer"_id, "the hosts' ports have different link layers");
  report(ports, "hosts.nic-count"_id, "NCCL listed different numbers of RDMA ports");
  compare_settings(run, findings);
  return findings;
}

std::vector<Finding> find_odd_choices(const Run& run) {
  if (run.hosts == 1 || run.heading.staged) return {};
  constexpr std::array local_interfaces{"lo", "veth*", "docker*", "virbr*", "br-*", "cni*", "cali*", "lxc*", "usb*"};
  Tally interfaces;
  Tally mixed;
  for (const auto& [name, host] : run.host_logs) {
    const auto is_chosen = [&chosen = host.interface](const char* pattern) { return matches(pattern, chosen->name); };
    if (host.interface && std::ranges::any_of(local_interfaces, is_chosen))
      interfaces.add(host.interface->name, name, host.interface->quote);
    if (link_layers_of(host).size() < 2) continue;
    std::map<std::string, std::vector<std::string>> by_layer;
    for (const ListedPort& port : host.longest_list) by_layer[port.link_layer].push_back(port.device);
    mixed.add(fold_hosts(by_layer["IB"]) + " (IB) and " + fold_hosts(by_layer["RoCE"]) + " (RoCE)", name,
              host.port_list);
  }
  std::vector<Finding> findings;
  if (interfaces.values() != 0)
    findings.push_back(
        interfaces.finding("hosts.interface"_id, "NCCL chose an interface that seldom reaches other hosts"));
  if (mixed.values() != 0) findings.push_back(mixed.finding("hosts.link-layer"_id, "NCCL's ports mix two link layers"));
  return findings;
}

}  // namespace fabricgate::judge
