// Draws the PCIe path between each GPU and each NIC as a coloured matrix.
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

struct PathKind {
  const char* name;
  const char* shade;
  const char* meaning;
};
// Distant paths are grey, not orange, because a healthy node has them too.
constexpr std::array path_kinds{
    PathKind{"PIX", "h5", "the same nearest PCIe switch"}, PathKind{"PXB", "h4", "a switch further up"},
    PathKind{"P2C", "h3", "a CPU that the GPU reaches over C2C"}, PathKind{"PHB", "far", "only a NUMA node"},
    PathKind{"SYS", "farthest", "nothing: they are on different NUMA nodes"}};

PathMatrix matrix_of(const std::vector<DevicePair>& pairs) {
  PathMatrix matrix;
  const auto place = [](std::vector<std::string>& names, const std::string& name) {
    if (!has(names, name)) names.push_back(name);
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  };
  for (const DevicePair& pair : pairs) {
    const std::size_t gpu = place(matrix.gpus, pair.gpu);
    const std::size_t nic = place(matrix.nics, pair.nic);
    matrix.paths.resize(matrix.gpus.size());
    matrix.paths[gpu].resize(matrix.nics.size());
    matrix.paths[gpu][nic] = pair.path ? name_of(*pair.path) : "";
  }
  return matrix;
}

Html draw(const PathMatrix& matrix, std::set<std::string>& seen) {
  Html headings = markup("<th>GPU</th>");
  for (const std::string& nic : matrix.nics) headings += markup("<th><span>{}</span></th>", {nic});
  Html rows;
  for (std::size_t gpu = 0; gpu < matrix.gpus.size(); ++gpu) {
    Html cells;
    for (std::size_t nic = 0; nic < matrix.nics.size(); ++nic) {
      const std::string path =
          gpu < matrix.paths.size() && nic < matrix.paths[gpu].size() ? matrix.paths[gpu][nic] : "";
      const auto* kind = std::ranges::find(path_kinds, path, &PathKind::name);
      const char* shade = kind == path_kinds.end() ? "" : kind->shade;
      cells += markup("<td class='{}'>{}</td>", {path.empty() ? "none" : shade, path.empty() ? "–" : path});
      seen.insert(path);
    }
    rows += markup("<tr><th scope='row'>{}</th>{}</tr>\n", {matrix.gpus[gpu], cells});
  }
  return markup("{}<div class='grid {}'>{}</div>", {if_any("<h4>On {}</h4>", fold_hosts(matrix.nodes, max_hosts)),
                                                    matrix.nics.size() > 8 ? "dense" : "", table(headings, rows)});
}

// Each distinct layout in the document, starting with the one that most nodes have.
std::vector<PathMatrix> layouts_of(const Document& document) {
  std::map<std::tuple<std::vector<std::string>, std::vector<std::string>, std::vector<std::vector<std::string>>>,
           std::set<std::string>>
      nodes_by_layout;
  for (const CheckResult& check : document.result.checks) {
    for (const PathMatrix& matrix : check.matrices)
      nodes_by_layout[{matrix.gpus, matrix.nics, matrix.paths}].insert(matrix.nodes.begin(), matrix.nodes.end());
  }
  std::vector<PathMatrix> layouts{document.topology ? matrix_of(document.topology->pairs) : PathMatrix()};
  for (const auto& [layout, nodes] : nodes_by_layout) {
    const auto& [gpus, nics, paths] = layout;
    layouts.push_back({{nodes.begin(), nodes.end()}, gpus, nics, paths});
  }
  std::erase_if(layouts, [](const PathMatrix& matrix) { return matrix.gpus.empty() || matrix.nics.empty(); });
  std::ranges::stable_sort(layouts, std::greater(), [](const PathMatrix& matrix) { return matrix.nodes.size(); });
  return layouts;
}

}  // namespace

Html path_matrices(const Document& document) {
  constexpr std::size_t most = 6;
  const std::vector<PathMatrix> layouts = layouts_of(document);
  if (layouts.empty()) return {};
  Html grids;
  std::set<std::string> seen;
  std::vector<std::string> further;
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    if (index < most) grids += draw(layouts[index], seen);
    if (index >= most) further.insert(further.end(), layouts[index].nodes.begin(), layouts[index].nodes.end());
  }
  Html legend;
  for (const PathKind& kind : path_kinds) {
    if (seen.contains(kind.name))
      legend += markup("<span><i class='{}'></i>{}: {}</span>", {kind.shade, kind.name, kind.meaning});
  }
  if (seen.contains("")) legend += markup("<span><i class='none'></i>not known</span>");
  return markup(
      "<p class='lead'>Each cell shows the closest hardware that a GPU and a NIC have in common. "
      "A GPU needs only one nearby NIC, so distant paths are not a fault.</p><div class='legend'>{}</div>\n{}{}",
      {legend, grids, if_any("<p>The layouts of {} are only in the JSON result.</p>", fold_hosts(further, max_hosts))});
}

}  // namespace fabricgate::report::html
