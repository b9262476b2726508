#include "workflow/localize/switches/layout.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

// Returns text such as "leaf(a,b) top[leaf]", with any rails in braces.
std::string sketch(const Layout& layout) {
  std::vector<std::string> parts;
  for (const Switch& each : layout.switches) {
    parts.push_back(each.name +
                    (each.nodes.empty() ? "[" + join(each.switches, ",") + "]" : "(" + join(each.nodes, ",") + ")"));
    if (!each.rails.empty()) parts.back() += "{" + join(each.rails, ",") + "}";
  }
  return join(parts, " ");
}

template <class Make>
std::string outcome(const Make& make) {
  try {
    return sketch(make());
  } catch (const Error& error) {
    CHECK(error.id() == "input.topology");
    return error.what();
  }
}

std::string read(const std::string& text) {
  const std::string path = std::filesystem::temp_directory_path() / (random_hex(8) + "-topo");
  replace_file(path, text);
  std::string result = outcome([&] { return workflow::read_layout(path); });
  std::filesystem::remove(path);
  return result;
}

std::string labelled(const workflow::NodeLabels& labels, const std::vector<std::string>& keys = {}) {
  return outcome([&] { return workflow::layout_from_labels(labels, keys); });
}

}  // namespace

TEST_CASE("each format gives the same layout") {
  const std::string text = GENERATE(
      "SwitchName=s0 Nodes=n[1-2]\nSwitchName=s1 Nodes=n3 LinkSpeed=400\nSwitchName=top Switches=s[0-1]",
      "\xEF\xBB\xBF# a: b\r\nswitchname=s0 NODES=n1,\\ \r\n  n2 # x\r\n\r\nSwitchName = s1\tNodes=\"n3\"\r\n"
      "SwitchName=top \\\r\n Switches=s0,s1\r\n",
      "SwitchName=s0 Level=0 LinkSpeed=1 Nodes=n[1-2] Switches=(null)\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=n3\n"
      "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=s[0-1]\n",
      "version: 1\nswitches:\n  s0:\n    nodes: n[1-2]\n  s1: {nodes: [n3]}\n  top: {switches: [s0, s1]}\n",
      R"({"switches": {"s0": {"nodes": ["n1", "n2"]}, "s1": {"nodes": "n3"}, "top": {"switches": "s[0-1]"}}})");
  CHECK(read(text) == "s0(n1,n2) s1(n3) top[s0,s1]");
}

TEST_CASE("Slurm's blocks are leaves") {
  CHECK(read("BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n3\nBlockSizes=2,4\n") == "b1(n1,n2) b2(n3)");
  CHECK(read("BlockName=b1 BlockIndex=0 Nodes=n1 BlockSize=1\nAggregatedBlock=b[1-2] BlockIndex=2 Nodes=n1\n") ==
        "b1(n1)");
}

TEST_CASE("leaves with the same nodes are merged into one leaf with rails") {
  CHECK(read("SwitchName=r2 Nodes=a,b\nSwitchName=r1 Nodes=b,a\nSwitchName=top Switches=r1,r2") ==
        "r[1-2](a,b){r2,r1} top[r[1-2]]");
  CHECK(read("switches: {su: {nodes: [a, b], rails: [x, y]}}") == "su(a,b){x,y}");
}

TEST_CASE("an invalid topology is refused, with the file and line") {
  const std::string leaf = "SwitchName=s0 Nodes=a,b\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {leaf + "SwitchName=x Switches=y,s0\nSwitchName=y Switches=x", "topo:3: the switches form a cycle: y names x"},
      {leaf + "SwitchName=x Switches=x", "topo:2: the switches form a cycle"},
      {leaf + "SwitchName=x Switches=s9", "topo:2: switch x names the switch s9"},
      {leaf + "SwitchName=s0 Nodes=c", "topo:2: switch s0 is already defined at"},
      {leaf + "SwitchName=s1 Nodes=b,c", "topo:2: node b is under both s1 and s0"},
      {leaf + "SwitchName=s1 Nodes=c Switches=s0", "topo:2: switch s1 has both"},
      {leaf + "SwitchName=s1 Node=c", "topo:2: unknown key Node; did you mean Nodes?"},
      {leaf + "SwitchName=s1 Nodes=c[1-", "topo:2: bad node list"},
      {leaf + "Nodes=c", "topo:2: the line needs either"},
      {"# nothing\n", "is empty"},
      {"\x7f"
       "ELF\x02\x01",
       "is binary"},
      {"gpu01\ngpu02\n", "neither YAML"},
      {"version: 2\nracks: {}", "topo:1: version: format version 2 is from a newer"},
      {"version: 1", "has no switch with nodes"},
      {"switches:\n  s: {nodes: a}\n  s: {nodes: b}", "topo:3: s: this key appears twice"},
      {"switches:\n  s: {nodes: [a, a]}", "topo:2: switch s names the node a twice"}};
  for (const auto& [text, refusal] : cases) CHECK_THAT(read(text), Mentions(refusal));
}

TEST_CASE("well-known labels are read from the leaf upwards") {
  const std::string aws = "topology.k8s.aws/network-node-layer-";
  workflow::NodeLabels labels = {{"a", {{aws + "3", "l1"}, {aws + "2", "top"}}},
                                 {"b", {{aws + "3", "l2"}, {aws + "2", "top"}}}};
  CHECK(labelled(labels) == "l1(a) l2(b) top[l1,l2]");
  labels["b"].erase(aws + "3");
  CHECK(labelled(labels) == "the label " + aws + "3 is missing on b");
  CHECK(labelled({{"a", {{"rack", "1"}}}}) == "no node has a well-known topology label");
}

TEST_CASE("a label's value may repeat under another parent") {
  const workflow::NodeLabels labels = {{"a", {{"rack", "1"}, {"row", "x"}}}, {"b", {{"rack", "1"}, {"row", "y"}}}};
  CHECK(labelled(labels, {"rack", "row"}) == "x/1(a) y/1(b) x[x/1] y[y/1]");
  CHECK(labelled(labels, {"hall"}) == "the label hall is missing on a,b");
}

TEST_CASE("groups are leaves") {
  CHECK(sketch(workflow::layout_from_groups({{"a", "g"}, {"b", "h"}, {"c", "g"}}, "cliques")) == "g(a,c) h(b)");
  CHECK_THAT(outcome([] { return workflow::layout_from_groups({{"a", "g"}, {"b", ""}}, "cliques"); }),
             Mentions("no group for b"));
}

TEST_CASE("a layout is fitted to the nodes") {
  const Layout layout = workflow::parse_slurm_layout(
      "SwitchName=top Switches=s[0-2]\nSwitchName=s0 Nodes=n[1-2]\nSwitchName=s1 Nodes=n3\nSwitchName=s2 Nodes=n4",
      "t");
  std::vector<Finding> findings;
  const Layout fitted = workflow::fit_layout(layout, {"n4", "n1"}, findings);
  CHECK(sketch(fitted) == "s0(n1) s2(n4) top[s0,s2]");
  CHECK(workflow::leaves_of(fitted, {"n4", "n1"}) == std::vector<std::size_t>{1, 0});
  REQUIRE(findings.size() == 1);
  CHECK_THAT(findings[0].message, Mentions("n[2-3]"));
  CHECK_THAT(outcome([&] { return workflow::fit_layout(layout, {"n1", "x7"}, findings); }),
             Mentions("lacks x7; it has n[1-4]"));
}
