#pragma once

#include "fabricgate/pci.hpp"
#include "fabricgate/samples.hpp"

namespace fabricgate::amd {

inline Samples samples() {
  const auto node_with = [](std::uint32_t device, std::uint32_t kind) {
    const std::string address = "0000:05:00.0";
    return NodeFacts{.host = "gpu01",
                     .pci = {{.address = address, .vendor = pci::amd, .device = device, .class_code = kind << 8U}},
                     .gpus = {address}};
  };
  return {.nodes = {{"an MI300X", node_with(0x74a1, pci::accelerator)},
                    {"an MI250X", node_with(0x7408, pci::other_display)},
                    {"a processor's own graphics", node_with(0x150e, pci::other_display), false}}};
}

}  // namespace fabricgate::amd
