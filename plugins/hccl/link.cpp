#include "link.hpp"

#include "devices.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::hccl {
namespace {

constexpr const char* dmi_product = "/sys/class/dmi/id/product_name";
constexpr const char* smi_product = "npu-smi-product";
constexpr std::uint32_t first_training_chip = 0xd801;
constexpr std::uint32_t a2_chip = 0xd802;
constexpr std::uint32_t a3_chip = 0xd803;

enum class Product {
  unknown,
  card_300t_pro,
  box16,
  a3_box8,
  a3_server,   // the 800T, the 800I and the 900 SuperPoD
  a3_unknown,  // the chips are A3, but the model is unknown
  other,
};

struct Model {
  const char* word;
  const char* pattern;  // matches the product name, stripped to letters and digits
  Product product;
};

constexpr std::array models{Model{"atlas-300t-pro", "*300tpro*", Product::card_300t_pro},
                            Model{"atlas-200t-a2-box16", "*200ta2box16*", Product::box16},
                            Model{"a200t-a3-box8", "*200ta3box8*", Product::a3_box8},
                            Model{"atlas-800t-a3", "*800ta3*", Product::a3_server},
                            Model{"atlas-800i-a3", "*800ia3*", Product::a3_server},
                            Model{"atlas-900-a3", "*atlas900a3*", Product::a3_server},
                            Model{"other", "*atlas*00*a2*", Product::other}};

Product product_named(std::string name) {
  std::erase_if(name, [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0; });
  // A 200T A2 without "box16" may be a Box16 whose name was truncated, so return `unknown` instead of `other`.
  if (matches("*200ta2*", name) && !matches("*box16*", name)) return Product::unknown;
  for (const Model& model : models) {
    if (matches(model.pattern, name)) return model.product;
  }
  // Other cards, and training servers with on-board chips. The remaining Atlas 800 models stay unknown, because they
  // may hold a 300T Pro card.
  for (const char* pattern : {"*atlas300i*", "*atlas300v*", "*atlas*model90*", "*atlas80090*", "*atlas900pod*"}) {
    if (matches(pattern, name)) return Product::other;
  }
  return Product::unknown;
}

bool is_a3(Product product) {
  return product == Product::a3_box8 || product == Product::a3_server || product == Product::a3_unknown;
}

// The highest Ascend PCI device id on the node, or 0 if there is none.
std::uint32_t chip_of(const NodeFacts& node) {
  std::uint32_t newest = 0;
  for (const PciDevice& device : node.pci) {
    if (is_ascend(device)) newest = std::max<std::uint32_t>(newest, device.device);
  }
  return newest;
}

Product detect_product(const NodeFacts& node) {
  const std::uint32_t chip = chip_of(node);
  if (chip != 0 && chip < first_training_chip) return Product::other;
  // Ask npu-smi before DMI, because for a plug-in card DMI names the server that holds it.
  for (const std::string& line : split(value_of(node.commands, smi_product), "\n")) {
    if (const Product product = product_named(line); product != Product::unknown) return product;
  }
  const Product product =
      node.files.contains(dmi_product) ? product_named(node.files.at(dmi_product).content) : Product::unknown;
  return product == Product::unknown && chip == a3_chip ? Product::a3_unknown : product;
}

bool is_built_on(Product product, std::uint32_t chip) {
  if (chip == 0 || product == Product::other) return true;
  return chip == (is_a3(product) ? a3_chip : product == Product::box16 ? a2_chip : first_training_chip);
}

Product find_product(const NodeFacts& node, const Parameters& parameters, Link& link) {
  const Product seen = detect_product(node);
  const std::string word = value_of(parameters, "product");
  const auto* stated = std::ranges::find(models, word, &Model::word);
  if (stated == models.end()) return seen;
  const bool other_chip = !is_built_on(stated->product, chip_of(node));
  if (other_chip || (seen != Product::unknown && seen != Product::a3_unknown && seen != stated->product)) {
    link.findings.push_back({.id = "hccl.product-unknown",
                             .severity = Severity::warning,
                             .message = "`product: " + word + "` was used as given, but the node's " +
                                        (other_chip ? "chips belong" : "name or chips belong") + " to another product",
                             .remedy = "Correct the parameter `product`, or leave it out."});
  }
  return stated->product;
}

std::string env_text(const Env& env, const std::string& name) {
  return env.contains(name) ? name + "=" + env.at(name) : name + " unset";
}

std::string env_text(const Env& env) {
  return env_text(env, pcie_variable) + " with " + env_text(env, roce_variable);
}

std::optional<Finding> find_illegal(const Env& env, Product product) {
  const auto illegal = [](const std::string& message) {
    return Finding{.id = "hccl.illegal-link", .message = message};
  };
  for (const std::string name : {pcie_variable, roce_variable}) {
    if (env.contains(name) && env.at(name) != "0" && env.at(name) != "1")
      return illegal(name + " is \"" + env.at(name) + "\", and must be 0 or 1");
  }
  const std::string pcie = value_of(env, pcie_variable);
  const std::string roce = value_of(env, roce_variable);
  // For A3, Huawei documents the RoCE variable by itself, with 0 as its default.
  const bool lone_zero = (pcie == "0" && roce.empty()) || (pcie.empty() && roce == "0" && !is_a3(product));
  if (lone_zero || (pcie == "1" && roce == "1")) return illegal("HCCL does not allow " + env_text(env));
  return std::nullopt;
}

Finding no_effect(const Env& env, const std::string& why) {
  return {.id = "hccl.link-ignored",
          .severity = Severity::warning,
          .message = env_text(env) + " has no effect on HCCL here: " + why};
}

Finding unknown_product(bool stated) {
  return {.id = "hccl.product-unknown",
          .severity = stated ? Severity::warning : Severity::info,
          .message = "the product is unknown, so fabricgate could not check whether " + std::string(roce_variable) +
                     " chooses the link",
          .remedy = "Set the recipe's parameter `product` to one of: " + join(product_words()) + "."};
}

void resolve_on_a3(const Env& env, bool datadist, Product product, Link& link) {
  if (!datadist) {
    if (is_link_stated(env, {})) link.findings.push_back(no_effect(env, "on A3 it applies only with LLM-DataDist"));
  } else if (value_of(env, roce_variable) != "1") {
    link.name = "HCCS or PCIe";
  } else if (product == Product::a3_server) {
    link.findings.push_back(no_effect(env, "on this A3 product it moves only LLM-DataDist's own traffic to RoCE"));
  } else {
    link.name = "RoCE";
    if (product == Product::a3_unknown) link.findings.push_back(unknown_product(true));
  }
}

}  // namespace

std::vector<std::string> product_words() {
  std::vector<std::string> words(models.size());
  std::ranges::transform(models, words.begin(), &Model::word);
  return words;
}

Probes product_probes() {
  return {.files = {dmi_product}, .commands = {{smi_product, {"npu-smi", "info", "-t", "product", "-i", "0"}}}};
}

bool is_link_stated(const Env& env, const Parameters& parameters) {
  return env.contains(pcie_variable) || env.contains(roce_variable) || parameters.contains("link");
}

Link resolve_link(Env env, const Parameters& parameters, const NodeFacts& node) {
  Link link;
  const Product product = find_product(node, parameters, link);
  if (parameters.contains("link")) {
    const bool wants_roce = parameters.at("link") == "roce";
    link.env = {{pcie_variable, wants_roce ? "0" : "1"}, {roce_variable, wants_roce ? "1" : "0"}};
    const auto differs = [&](const auto& entry) {
      return env.contains(entry.first) && env.at(entry.first) != entry.second;
    };
    if (std::ranges::any_of(link.env, differs)) {
      link.findings.push_back({.id = "hccl.link-overridden",
                               .severity = Severity::info,
                               .message = "`link: " + parameters.at("link") + "` overrides " + env_text(env)});
    }
    env = link.env;
  }
  link.refusal = find_illegal(env, product);
  if (link.refusal) return link;
  const bool stated = is_link_stated(env, {});
  const bool roce = value_of(env, roce_variable) == "1";
  if (is_a3(product)) {
    resolve_on_a3(env, value_of(parameters, "llm-datadist") == "true", product, link);
  } else if (product == Product::other) {
    if (stated) link.findings.push_back(no_effect(env, "it applies only to the 300T Pro, the 200T A2 Box16 and A3"));
  } else {
    if (product == Product::unknown) link.findings.push_back(unknown_product(stated));
    if (product != Product::unknown || stated) link.name = roce ? "RoCE" : "PCIe";
    if (!roce && product == Product::box16) link.pairing = Pairing::needed;
    if (!roce && product == Product::unknown) link.pairing = Pairing::unknown;
  }
  return link;
}

void check_pairing(const std::vector<int>& devices, Link& link) {
  const std::optional<Finding> unpaired = find_unpaired_devices(devices);
  if (!unpaired || link.pairing == Pairing::not_needed) return;
  if (link.pairing == Pairing::needed) return link.findings.push_back(*unpaired);
  for (Finding& finding : link.findings) {
    if (finding.id != "hccl.product-unknown") continue;
    finding.severity = Severity::warning;
    finding.message += ", or whether this rule applies: " + unpaired->message;
  }
}

}  // namespace fabricgate::hccl
