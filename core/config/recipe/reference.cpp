#include "config/recipe/reference.hpp"

#include "base/finding_id.hpp"
#include "base/limit.hpp"
#include "base/text/yaml_file.hpp"
#include "config/recipe/link_rules.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

constexpr int file_version = 1;
// The fraction of NVLink bandwidth that Ring's busbw is assumed to reach on a GPU with no published figure. Every GPU
// that has a published figure reaches a slightly higher fraction.
constexpr double usual_ring_share = 0.75;

std::vector<std::string> read_words(const Yaml& place) {
  std::vector<std::string> words;
  for (const Yaml& item : place.is_list() ? place.items() : std::vector{place}) {
    if (words.emplace_back(trim(item.text())).empty()) item.refuse("it needs a value");
  }
  if (words.empty()) place.refuse("it needs a value");
  return words;
}

double read_positive(const Yaml& place, int most = 1000000) {
  if (place.number() <= 0 || place.number() > most)
    place.refuse("it must be above 0, and at most " + std::to_string(most));
  return place.number();
}

std::uint32_t read_pci_id(const Yaml& place) {
  const std::string text = lower(trim(place.text()));
  const std::string_view digits = std::string_view(text).substr(text.starts_with("0x") ? 2 : 0);
  std::uint16_t id = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), id, 16);
  if (error != std::errc() || end != digits.end()) place.refuse("\"" + text + "\" is not a PCI id such as 15b3");
  return id;
}

// Reads a busbw, given as a number of GB/s or as the name of a published figure.
double read_busbw(const Yaml& place, const Yaml& figures) {
  if (to_number<double>(trim(place.text()))) return read_positive(place);
  const Yaml figure = figures[place.text()];
  if (!figure) place.refuse("published.yaml has no figure named " + place.text());
  return figure["busbw-gbs"].number();
}

Collective read_collective(const std::string& name, const Yaml& place) {
  const std::optional<Collective> collective = find_collective(name);
  if (!collective || !traits_of(*collective).runs)
    place.refuse("\"" + name + "\" is not one of " + join(runnable_collectives()));
  return *collective;
}

GpuReference read_gpu(const Yaml& entry, const Yaml& figures) {
  entry.allow_only({"name", "models", "nvlink-gbs", "ring", "domain", "per-node", "nic-gbps-per-gpu", "link", "pxn",
                    "source", "note"});
  GpuReference gpu{.name = entry["name"].text(), .models = read_words(entry["models"])};
  if (entry["nvlink-gbs"]) {
    gpu.nvlink_gbs = read_positive(entry["nvlink-gbs"]);
    gpu.ring_gbs = entry["ring"] ? read_busbw(entry["ring"], figures) : usual_ring_share * *gpu.nvlink_gbs;
  } else if (entry["ring"]) {
    entry["ring"].refuse("it needs nvlink-gbs in the same entry");
  }
  if (const Yaml domain = entry["domain"]) {
    domain.allow_only({"figure", "gpus", "collectives"});
    gpu.domain_busbw_gbs[Collective::all_reduce] = read_busbw(domain["figure"], figures);
    for (const auto& [name, figure] : domain["collectives"].entries())
      gpu.domain_busbw_gbs[read_collective(name, figure)] = read_busbw(figure, figures);
    gpu.domain_gpus = static_cast<int>(read_positive(domain["gpus"]));
  }
  if (entry["link"]) gpu.link = entry["link"].text();
  if (entry["pxn"]) gpu.pxn = entry["pxn"].flag();
  if (entry["per-node"]) gpu.per_node = static_cast<int>(read_positive(entry["per-node"]));
  for (const auto& [fabric, rate] : entry["nic-gbps-per-gpu"].entries())
    gpu.nic_gbps_per_gpu[fabric] = read_positive(rate);
  return gpu;
}

NicReference read_nic(const Yaml& entry) {
  entry.allow_only({"name", "vendor", "devices", "gbps", "data-direct", "planes", "source", "note"});
  NicReference nic{.vendor = read_pci_id(entry["vendor"]), .model = {.name = entry["name"].text()}};
  for (const Yaml& device : entry["devices"].items()) nic.devices.push_back(read_pci_id(device));
  if (nic.devices.empty()) entry["devices"].refuse("it needs a list of PCI ids");
  if (entry["gbps"]) nic.model.gbps = read_positive(entry["gbps"]);
  nic.model.data_direct = entry["data-direct"] && entry["data-direct"].flag();
  nic.model.planes = entry["planes"] && entry["planes"].flag();
  return nic;
}

Platform read_platform(const Yaml& entry) {
  entry.allow_only({"name", "matches", "fabrics", "expect", "source", "note"});
  Platform platform{.name = entry["name"].text(), .matches = read_words(entry["matches"])};
  if (entry["fabrics"]) platform.fabrics = read_words(entry["fabrics"]);
  for (std::string& fabric : platform.fabrics) fabric = lower(fabric);
  read_expectation(entry["expect"], platform.expect);
  return platform;
}

void read_reference_file(const Yaml& root, const Yaml& figures, References& references) {
  root.allow_version(file_version);
  root.allow_only({"version", "platforms", "gpus", "pcie", "nics", "links"});
  read_link_rules(root["links"], references.links);
  for (const Yaml& entry : root["platforms"].items()) references.platforms.push_back(read_platform(entry));
  for (const Yaml& entry : root["gpus"].items()) references.gpus.push_back(read_gpu(entry, figures));
  for (const Yaml& entry : root["nics"].items()) references.nics.push_back(read_nic(entry));
  if (const Yaml pcie = root["pcie"]) {
    pcie.allow_only({"one-gpu", "several-gpus"});
    const PcieShares shares{read_positive(pcie["one-gpu"], 1), read_positive(pcie["several-gpus"], 1)};
    if (references.pcie.one_gpu == 0) references.pcie = shares;
  }
}

}  // namespace

References read_references(const std::string& folder, const std::vector<std::string>& own_files) {
  const Yaml published = Yaml::load(folder + "/published.yaml", "setup.reference"_id);
  published.allow_version(file_version);
  References references;
  Budget bytes("the total size of " + join(own_files), {1U << 20U});
  for (const std::string& path : own_files) {
    const Yaml file = Yaml::load(path, "input.platforms"_id);
    bytes.spend(file.file_bytes());
    read_reference_file(file, published["figures"], references);
  }
  for (const char* name : {"/platforms.yaml", "/gpus.yaml", "/nics.yaml", "/links.yaml"})
    read_reference_file(Yaml::load(folder + name, "setup.reference"_id), published["figures"], references);
  return references;
}

}  // namespace fabricgate::config
