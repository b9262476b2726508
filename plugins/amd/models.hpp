#pragma once

#include <array>
#include <cstdint>

namespace fabricgate::amd {

struct Model {
  const char* name;
  std::uint32_t device;  // the PCI id
  std::uint32_t virtual_function;
};

// The models whose boards link every pair of GPUs with XGMI.
constexpr std::array<Model, 4> meshed_models{{{"AMD Instinct MI300X", 0x74a1, 0x74b5},
                                              {"AMD Instinct MI325X", 0x74a5, 0x74b9},
                                              {"AMD Instinct MI350X", 0x75a0, 0x75b0},
                                              {"AMD Instinct MI355X", 0x75a3, 0x75b3}}};

}  // namespace fabricgate::amd
