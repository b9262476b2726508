#include <pugixml.hpp>

#include "base/error.hpp"
#include "base/limit.hpp"
#include "base/text/text_source.hpp"
#include "fabricgate/text.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t longest_file = 16U << 20U;
constexpr Limit longest_matrix{1U << 20U};
constexpr Limit most_elements{32768, "XML elements"};
constexpr int deepest_xml = 64;

struct XmlLimits : pugi::xml_tree_walker {
  Budget elements{"the file", most_elements};

  bool for_each(pugi::xml_node& /*node*/) override {
    elements.spend(1);
    // The XML readers are recursive, so very deep nesting would overflow the stack.
    return depth() < deepest_xml;
  }
};

topo::Topology from_xml(std::string_view text, const GpuVendors& vendors) {
  pugi::xml_document document;
  const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    const std::string_view read = text.substr(0, static_cast<std::size_t>(parsed.offset));
    refuse_topology_file("the XML is truncated or malformed at line " +
                         std::to_string(std::ranges::count(read, '\n') + 1) + " (" + lower(parsed.description()) + ")");
  }
  if (XmlLimits limits; !document.traverse(limits))
    refuse_topology_file("the XML is nested too deeply: the limit is " + std::to_string(deepest_xml) + " levels");
  const std::string root = document.document_element().name();
  if (root == "system") return topology_from_nccl_xml(document);
  if (root == "topology") return topology_from_hwloc_xml(document, vendors);
  refuse_topology_file("the XML's root is <" + root + ">, not NCCL's <system> or hwloc's <topology>");
}

}  // namespace

void refuse_topology_file(const std::string& cause) {
  throw Error("input.topology"_id, cause,
              "Give a complete NCCL_TOPO_DUMP_FILE, or the complete output of `lstopo --whole-io --of xml` or "
              "`nvidia-smi topo -m`.");
}

topo::Topology topology_from_file(const std::string& path, const GpuVendors& vendors) {
  const std::optional<std::string> read = read_text(path, longest_file);
  try {
    if (!read) refuse_topology_file("the file is binary");
    const std::string& text = *read;
    if (trim(text).empty()) refuse_topology_file("the file is empty");
    const bool is_xml = trim(text).starts_with('<');
    if (!is_xml) longest_matrix.check("the file", text.size());
    topo::Topology topology = is_xml ? from_xml(text, vendors) : topology_from_nvidia_smi(text);
    topology.source = path;
    return topology;
  } catch (const Error& error) {
    throw Error(error.id(), path + ": " + error.what(), error.remedy());
  }
}

}  // namespace fabricgate::judge
