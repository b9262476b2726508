// A node's Ascend devices, and those of them that a run takes. A device's number is that of its /dev/davinciN.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::hccl {

inline constexpr int usual_devices = 8;
inline constexpr const char* granted_variable = "ASCEND_VISIBLE_DEVICES";
inline constexpr const char* visible_variable = "ASCEND_RT_VISIBLE_DEVICES";
inline constexpr const char* test_devices_variable = "HCCL_TEST_USE_DEVS";

struct DeviceChoice {
  std::optional<Finding> refusal;
  std::vector<int> devices;
  Env env;  // that makes the program take just those
};

// Empty if it is absent.
std::string value_of(const std::map<std::string, std::string>& values, const std::string& name);

bool is_ascend(const PciDevice& device);
std::vector<std::string> device_files();
Detection detect_devices(const NodeFacts& node);

// A node that shows no device is taken to have those that are asked for. A rendered pod has only those that it
// requests.
DeviceChoice choose_devices(const NodeFacts& node, const Env& env, const Parameters& parameters,
                            std::optional<int> ranks);

// A Box16's rule for PCIe: devices from both modules must pair up, 0 with 8 and so on.
std::optional<Finding> find_missing_twins(const std::vector<int>& devices);

}  // namespace fabricgate::hccl
