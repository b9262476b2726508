#include "node/facts/capture.hpp"

#include <sys/stat.h>

#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json_tree.hpp"
#include "base/secrets.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

constexpr std::string_view schema = "fabricgate.facts/1";
// An agent sends its facts as one line, which cannot be longer than this.
constexpr Limit largest_capture{16U << 20U};

struct Heading {
  std::string schema;
  FABRICGATE_FIELDS(schema)
};

struct Capture {
  std::string schema;
  std::optional<NodeFacts> node;
  std::vector<PortCounters> counters;
  FABRICGATE_FIELDS(schema, node, counters)
};

bool is_private(std::string_view line) {
  return names_a_secret(line) ||
         std::ranges::any_of(std::array{"*serial*", "*processes*", "*GPU UUID*", "*GPU PDI*", "unique_id *", "*licen*"},
                             [&](const char* pattern) { return matches(pattern, line); });
}

// Removes each private line, together with the lines that are indented under it.
std::string without_private_lines(std::string_view text) {
  std::string kept;
  std::size_t private_indent = std::string_view::npos;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const std::size_t indent = line.find_first_not_of(" \t\r\n");
    if (indent > private_indent) continue;
    private_indent = is_private(line) ? indent : std::string_view::npos;
    if (private_indent == std::string_view::npos) kept += line;
  }
  return kept;
}

}  // namespace

std::string capture_text(NodeFacts facts, const std::vector<PortCounters>& counters) {
  facts.serial.clear();
  for (PciDevice& device : facts.pci) device.serial.clear();
  for (RdmaPort& port : facts.ports) port.switch_port.clear();
  for (NetInterface& interface : facts.interfaces) interface.switch_port.clear();
  for (auto& [name, output] : facts.commands) output = without_private_lines(output);
  for (auto& [path, file] : facts.files) file.content = names_a_secret(path) ? "" : without_private_lines(file.content);
  return dump(to_json(Capture{std::string(schema), std::move(facts), counters}), 1) + "\n";
}

bool is_capture_file(const std::string& root) {
  struct stat status{};
  return stat(root.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

CapturedNode read_capture(const std::string& path) {
  const auto refusal = [&](const std::string& reason) {
    return Error("input.root"_id, "the root " + path + " is not a capture of a node's facts: " + reason,
                 "Give --root a file from `fabricgate doctor --capture`, or a folder that holds a node's sys/.");
  };
  const std::string text = read_file(path, largest_capture.most);
  try {
    const Json json = parse_json(text, path, largest_capture);
    // Check the schema before decoding the rest, because a newer schema may change a field's type.
    Heading heading;
    read_json(json, heading);
    const std::string& found = heading.schema;
    if (found != schema && found.starts_with("fabricgate.facts/")) {
      throw Error("input.root"_id,
                  path + " has the schema " + found + ", and this program reads " + std::string(schema),
                  "Read it with a newer fabricgate.");
    }
    if (found != schema) throw refusal("its schema is not " + std::string(schema));
    Capture capture;
    read_json(json, capture);
    if (!capture.node) throw refusal("it has no `node` field");
    return {std::move(*capture.node), std::move(capture.counters)};
  } catch (const DecodeError& error) {
    throw refusal(error.what());
  }
}

}  // namespace fabricgate::node
