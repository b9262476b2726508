#include <pugixml.hpp>

#include "base/error.hpp"
#include "base/text/text_source.hpp"
#include "fabricgate/text.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t longest_file = 32 << 20;

// The XML readers are recursive, so very deep nesting would overflow the stack.
struct DepthLimit : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < 64; }
};

topo::Topology from_xml(std::string_view text) {
  pugi::xml_document document;
  const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    const std::string_view read = text.substr(0, static_cast<std::size_t>(parsed.offset));
    refuse_topology_file("the XML is truncated or malformed at line " +
                         std::to_string(std::ranges::count(read, '\n') + 1) + " (" + lower(parsed.description()) + ")");
  }
  if (DepthLimit limit; !document.traverse(limit)) refuse_topology_file("the XML is nested too deeply");
  const std::string root = document.document_element().name();
  if (root == "system") return topology_from_nccl_xml(document);
  if (root == "topology") return topology_from_hwloc_xml(document);
  refuse_topology_file("the XML's root is <" + root + ">, not NCCL's <system> or hwloc's <topology>");
}

}  // namespace

void refuse_topology_file(const std::string& cause) {
  throw Error("input.topology"_id, cause,
              "Give a complete NCCL_TOPO_DUMP_FILE, or the complete output of `lstopo --whole-io --of xml` or "
              "`nvidia-smi topo -m`.");
}

topo::Topology topology_from_file(const std::string& path) {
  const std::optional<std::string> read = read_text(path, longest_file);
  try {
    if (!read) refuse_topology_file("the file is binary");
    const std::string& text = *read;
    if (trim(text).empty()) refuse_topology_file("the file is empty");
    topo::Topology topology = trim(text).starts_with('<') ? from_xml(text) : topology_from_nvidia_smi(text);
    topology.source = path;
    return topology;
  } catch (const Error& error) {
    throw Error(error.id(), path + ": " + error.what(), error.remedy());
  }
}

}  // namespace fabricgate::judge
