// Finds a node's Ascend devices, and chooses those for a run. Device N is /dev/davinciN.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::hccl {

inline constexpr int default_device_count = 8;
inline constexpr const char* granted_variable = "ASCEND_VISIBLE_DEVICES";
inline constexpr const char* visible_variable = "ASCEND_RT_VISIBLE_DEVICES";
inline constexpr const char* test_devices_variable = "HCCL_TEST_USE_DEVS";

struct DeviceChoice {
  std::optional<Finding> refusal;
  std::vector<int> devices;
  Env env;  // the variables that make the benchmark use exactly the chosen devices
};

bool is_ascend(const PciDevice& device);
std::vector<std::string> device_files();
Detection detect_devices(const NodeFacts& node);

// Chooses the devices for a run. If the facts show no device, the requested devices are assumed to exist. A pod made by
// `render` has only the devices that it requests.
DeviceChoice choose_devices(const NodeFacts& node, const Env& env, const Parameters& parameters,
                            std::optional<int> ranks);

// Checks the rule for a Box16 server over PCIe: if a run uses both modules, its devices must pair up, 0 with 8 and so
// on.
std::optional<Finding> find_unpaired_devices(const std::vector<int>& devices);

}  // namespace fabricgate::hccl
