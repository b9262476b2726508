#include "devices.hpp"

#include <numeric>
#include <set>

#include "fabricgate/node_finding.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::hccl {
namespace {

constexpr std::uint32_t huawei = 0x19e5;
constexpr int module_size = 8;
constexpr int max_devices = 256;
constexpr std::string_view node_prefix = "/dev/davinci";
constexpr std::array manager_nodes{"/dev/davinci_manager", "/dev/devmm_svm", "/dev/hisi_hdc"};
constexpr std::array container_marker_files{"/.dockerenv", "/run/.containerenv"};

std::string join_numbers(const std::vector<int>& numbers, std::string_view separator = ", ") {
  std::vector<std::string> words(numbers.size());
  std::ranges::transform(numbers, words.begin(), [](int number) { return std::to_string(number); });
  return join(words, separator);
}

std::vector<int> first_numbers(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Parses a list such as "0,1,8-9", and sorts it. Empty if it is malformed or names a device twice.
std::vector<int> read_list(std::string_view text) {
  std::set<int> numbers;
  for (const std::string& piece : split(text, ", ")) {
    const std::size_t dash = piece.find('-');
    const int first = to_number<int>(piece.substr(0, dash)).value_or(-1);
    const int last = dash == std::string::npos ? first : to_number<int>(piece.substr(dash + 1)).value_or(-1);
    if (first < 0 || last < first || last >= max_devices) return {};
    for (int number = first; number <= last; ++number) {
      if (!numbers.insert(number).second) return {};
    }
  }
  return {numbers.begin(), numbers.end()};
}

std::vector<int> device_nodes(const NodeFacts& node) {
  std::vector<int> numbers;
  for (const auto& [path, file] : node.files) {
    if (!path.starts_with(node_prefix)) continue;
    if (const auto number = to_number<int>(path.substr(node_prefix.size()))) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

// A container sees all of its host's PCI devices, but only the device nodes that it was given.
void check_count(const NodeFacts& node, std::size_t on_bus, const std::vector<int>& nodes, Detection& detection) {
  if (nodes.size() >= on_bus) return;
  const bool in_container =
      (node.process && node.process->env.contains(granted_variable)) ||
      std::ranges::any_of(container_marker_files, [&](const char* at) { return node.files.contains(at); });
  const std::string counts =
      "the PCI bus has " + counted(on_bus, "Ascend device") + ", but /dev has " +
      (nodes.empty() ? "no davinciN device node" : "device nodes only for " + join_numbers(nodes));
  detection.findings.push_back(in_container && !nodes.empty() ? node_warning(node, "", "npu.hidden", counts)
                                                              : node_finding(node, "", "npu.no-device-node", counts));
}

void check_access(const NodeFacts& node, Detection& detection) {
  std::vector<std::string> missing;
  std::vector<std::string> denied;
  for (const char* path : manager_nodes) {
    if (!node.files.contains(path)) missing.emplace_back(path);
  }
  for (const auto& [path, file] : node.files) {
    if (!file.writable && (path.starts_with(node_prefix) || has(manager_nodes, path))) denied.push_back(path);
  }
  if (!missing.empty()) {
    detection.findings.push_back(node_finding(node, "", "npu.no-manager-node", "the node lacks " + join(missing)));
  }
  if (!denied.empty()) {
    detection.findings.push_back(
        node_finding(node, "", "npu.denied", "this user has no permission to open " + join(denied)));
  }
}

DeviceChoice refuse(const std::string& message) {
  return {.refusal = Finding{.id = "hccl.devices", .message = message}};
}

// Applies the environment variables that select devices. Each holds indexes into the list of devices that are still
// selected, not device numbers.
DeviceChoice narrow_by_env(std::vector<int> devices, const Env& env) {
  for (const std::string name : {visible_variable, test_devices_variable}) {
    if (!env.contains(name)) continue;
    std::vector<int> kept = read_list(env.at(name));
    if (kept.empty() || static_cast<std::size_t>(kept.back()) >= devices.size())
      return refuse(name + " is \"" + env.at(name) + "\", which is not a valid selection from " +
                    counted(devices.size(), "device"));
    for (int& position : kept) position = devices[static_cast<std::size_t>(position)];
    devices = kept;
  }
  return {.devices = devices};
}

DeviceChoice narrow_by_name(const std::vector<int>& present, const std::string& list) {
  const std::vector<int> named = read_list(list);
  if (named.empty())
    return refuse("the parameter `devices` is \"" + list + "\", which is not a list of distinct device numbers");
  std::vector<int> absent;
  std::ranges::set_difference(named, present, std::back_inserter(absent));
  if (absent.empty()) return {.devices = named};
  return refuse("the parameter `devices` names " + join_numbers(absent) + ", but the node has only " +
                join_numbers(present));
}

}  // namespace

// The vendor id is not enough, because Huawei's NICs, bridges and BMCs have it too.
bool is_ascend(const PciDevice& device) {
  constexpr std::array<std::uint32_t, 4> inference{0xd100, 0xd105, 0xd500, 0xd501};
  return device.vendor == huawei &&
         (has(inference, device.device) || (device.device >= 0xd801 && device.device <= 0xd808));
}

std::vector<std::string> device_files() {
  std::vector<std::string> files{"/dev", "/dev/davinci[0-9]*"};
  files.insert(files.end(), manager_nodes.begin(), manager_nodes.end());
  files.insert(files.end(), container_marker_files.begin(), container_marker_files.end());
  return files;
}

Detection detect_devices(const NodeFacts& node) {
  const auto on_bus = static_cast<std::size_t>(std::ranges::count_if(
      node.pci, [](const PciDevice& device) { return is_ascend(device) && device.physical_function.empty(); }));
  const std::vector<int> nodes = device_nodes(node);
  if (on_bus == 0 && nodes.empty()) return {.reason = "no Ascend device is on the PCI bus or in /dev"};
  Detection detection{.found = true,
                      .reason = counted(std::max(on_bus, nodes.size()), "Ascend device"),
                      .line_rate_basis = "the rate of the links inside the server is not known"};
  // A capture may have left out dev/.
  if (node.captured && nodes.empty() && !node.files.contains("/dev")) return detection;
  check_count(node, on_bus, nodes, detection);
  check_access(node, detection);
  return detection;
}

DeviceChoice choose_devices(const NodeFacts& node, const Env& env, const Parameters& parameters,
                            std::optional<int> ranks) {
  const bool named = parameters.contains("devices");
  std::vector<int> present = device_nodes(node);
  const bool rendered = node.pci.empty() && !node.gpus.empty();
  if (present.empty() && rendered) present = first_numbers(node.gpus.size());
  if (present.empty()) {
    const bool narrowed = named || env.contains(visible_variable) || env.contains(test_devices_variable);
    const auto on_bus = static_cast<int>(std::ranges::count_if(node.pci, is_ascend));
    const int assumed = narrowed ? max_devices : std::min(ranks.value_or(default_device_count), max_devices);
    present = first_numbers(static_cast<std::size_t>(on_bus > 0 ? on_bus : assumed));
  }
  DeviceChoice choice = named ? narrow_by_name(present, parameters.at("devices")) : narrow_by_env(present, env);
  const std::size_t count = ranks ? static_cast<std::size_t>(*ranks) : choice.devices.size();
  if (!choice.refusal && count > choice.devices.size())
    choice = refuse(counted(count, "rank") + " were requested, but the run has only " +
                    counted(choice.devices.size(), "device"));
  if (choice.refusal && rendered) {
    choice.refusal->remedy =
        "A pod has only the devices that it requests. Request the whole server with "
        "--devices-per-node, and give the number of listed devices as --ranks-per-node.";
  }
  if (choice.refusal) return choice;
  choice.devices.resize(count);
  std::vector<int> positions = choice.devices;
  for (int& device : positions) device = static_cast<int>(std::ranges::find(present, device) - present.begin());
  choice.env[visible_variable] = join_numbers(positions, ",");
  if (env.contains(test_devices_variable)) choice.env[test_devices_variable] = join_numbers(first_numbers(count), ",");
  return choice;
}

std::optional<Finding> find_unpaired_devices(const std::vector<int>& devices) {
  if (devices.empty() || devices.back() < module_size || devices.front() >= module_size) return std::nullopt;
  std::vector<std::string> unpaired;
  for (const int device : devices) {
    const int partner = device < module_size ? device + module_size : device - module_size;
    if (!has(devices, partner)) unpaired.push_back(std::to_string(device) + " needs " + std::to_string(partner));
  }
  if (unpaired.empty()) return std::nullopt;
  return Finding{
      .id = "hccl.unpaired",
      .message = "over PCIe, devices from both modules of a Box16 must be used in pairs: device " + join(unpaired)};
}

}  // namespace fabricgate::hccl
