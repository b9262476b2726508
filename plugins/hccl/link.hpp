// Which link HCCL uses inside a server: two variables choose it, and only on some products.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::hccl {

inline constexpr const char* pcie_variable = "HCCL_INTRA_PCIE_ENABLE";
inline constexpr const char* roce_variable = "HCCL_INTRA_ROCE_ENABLE";

// Whether devices must be used in pairs across a Box16 server's two modules: 0 with 8, 1 with 9, and so on.
enum class Pairing { not_needed, needed, unknown };

struct Link {
  std::optional<Finding> refusal;
  Env env;           // the variables that the `link` parameter sets
  std::string name;  // empty if the variables do not decide the link
  Pairing pairing = Pairing::not_needed;
  std::vector<Finding> findings;
};

std::vector<std::string> product_words();
Probes product_probes();

bool is_link_stated(const Env& env, const Parameters& parameters);
// Takes the product from the `product` parameter, or else detects it from the node.
Link resolve_link(Env env, const Parameters& parameters, const NodeFacts& node);
// Checks that the devices are paired where the link requires it, and adds any problem to the link's findings.
void check_pairing(const std::vector<int>& devices, Link& link);

}  // namespace fabricgate::hccl
