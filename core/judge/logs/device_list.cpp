#include "judge/logs/device_list.hpp"

#include <set>

#include "fabricgate/nccl_lists.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t most_devices = 1024;

}  // namespace

std::string rdma_device_name(std::string_view listed) {
  constexpr std::string_view suffix = "_dma";
  return std::string(listed.ends_with(suffix) ? listed.substr(0, listed.size() - suffix.size()) : listed);
}

void DeviceList::read(const NcclLine& line, const Place& place) {
  const std::string_view message = line.message;
  Scanner scan{message};
  int index = 0;
  if (scan.skip_past(": Using [")) {
    if (whole_ || !(contains(scan.rest, "/RoCE") || contains(scan.rest, "/IB"))) return;
    const bool all_read = read_ports(message.substr(message.size() - scan.rest.size() - 1));
    whole_ = line.rest.empty() && !listed_.empty();
    if (whole_ && all_read && contains(message, "; OOB")) line_ = place.quote(line.text);
  } else if (scan.number_after("Made virtual device [", index) && scan.skip("] name=") &&
             merged_.size() < most_devices) {
    const std::string_view name = scan.word();
    if (!scan.rest.empty()) merged_[index] = split(name, "+");
    if (int speed = 0; scan.skip(" speed=") && scan.number(speed) && scan.skip(" ")) speeds_[index] = speed;
  }
}

// Parses "[0]mlx5_0:1/RoCE [1]={[1] mlx5_1:1/IB, [2] mlx5_2:1/IB} [RO]; OOB ...". Returns false on a garbled entry.
bool DeviceList::read_ports(std::string_view list) {
  listed_.clear();
  ports_.clear();
  // In a list with merged entries, a plain entry shows its physical index, while channel lines use its position.
  const bool by_position = contains(list, "={");
  Scanner scan{list.substr(0, list.find("; OOB"))};
  bool in_group = false;
  int device = -1;
  for (int index = 0; ports_.size() < most_devices && scan.skip_past("[") && scan.number(index) && scan.skip("]");) {
    if (!in_group) device = by_position ? device + 1 : index;
    if (scan.skip("={")) {
      in_group = true;
      continue;
    }
    const std::string name(scan.word(":"));
    int number = 0;
    if (scan.skip(":")) scan.number(number);
    const std::string link_layer(scan.skip_past("/") ? scan.word(" ,}/;") : "");
    if (link_layer != "RoCE" && link_layer != "IB") return false;
    ports_.push_back({.device = name, .number = number, .link_layer = link_layer});
    Device& entry = listed_[device];
    entry.link_layer = entry.names.empty() || entry.link_layer == link_layer ? link_layer : "";
    entry.names.push_back(name);
    if (contains(scan.rest.substr(0, scan.rest.find('[')), "}")) in_group = false;
  }
  return true;
}

std::string DeviceList::link_layer_of(const std::vector<std::string>& ports) const {
  std::set<std::string> layers;
  for (const ListedPort& port : ports_) {
    if (ports.empty() || has(ports, port.device)) layers.insert(port.link_layer);
  }
  return layers.size() == 1 && whole_ ? *layers.begin() : "";
}

std::map<std::string, int> DeviceList::speeds() const {
  std::map<std::string, int> by_port;
  for (const auto& [index, device] : listed_) {
    if (!whole_ || !speeds_.contains(index) || !by_port.emplace(device.names.front(), speeds_.at(index)).second)
      return {};
  }
  return by_port;
}

std::vector<ListedPort> DeviceList::ports() const {
  if (!line_) return {};
  const std::map<std::string, int> speed_of = speeds();
  std::vector<ListedPort> ports;
  for (ListedPort port : ports_) {
    if (const auto speed = speed_of.find(port.device); speed != speed_of.end()) port.speed_mbps = speed->second;
    port.device = rdma_device_name(port.device);
    if (std::ranges::none_of(ports, [&](const ListedPort& known) { return is_same_port(known, port); }))
      ports.push_back(std::move(port));
  }
  return ports;
}

bool DeviceList::is_full() const {
  return ports_.size() >= most_nccl_ports;
}

DeviceList::Device DeviceList::resolve(int index) const {
  if (const auto found = listed_.find(index); found != listed_.end()) return found->second;
  if (const auto found = merged_.find(index); found != merged_.end())
    return {found->second, link_layer_of(found->second)};
  return {{}, link_layer_of({})};
}

}  // namespace fabricgate::judge
