// Which link HCCL uses inside a server: two variables choose it, and only on some products.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::hccl {

inline constexpr const char* pcie_variable = "HCCL_INTRA_PCIE_ENABLE";
inline constexpr const char* roce_variable = "HCCL_INTRA_ROCE_ENABLE";

enum class Product {
  unknown,
  card_300t_pro,
  box16,
  a3_box8,
  a3_server,   // the 800T, the 800I and the 900 SuperPoD
  a3_unknown,  // only its chips are known
  other,
};

struct Link {
  std::optional<Finding> refusal;
  Env env;           // that the `link` parameter sets
  std::string name;  // empty where the variables do not decide it
  bool needs_twins = false;
  std::vector<Finding> findings;
};

std::vector<std::string> product_words();
// The `product` parameter's, else the one that the node shows.
Product find_product(const NodeFacts& node, const Parameters& parameters);
Probes product_probes();

bool is_link_stated(const Env& env, const Parameters& parameters);
Link resolve_link(Env env, const Parameters& parameters, Product product);

}  // namespace fabricgate::hccl
