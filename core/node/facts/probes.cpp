#include "node/facts/probes.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <span>

#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

// Expands the patterns by hand, because glob(3) would follow a symbolic link out of a captured tree.
void read_matches(const TreePath& place, const std::string& path, std::span<const std::string> patterns,
                  NodeFacts& facts) {
  if (!place) return;
  if (patterns.empty()) {
    // A capture does not preserve permissions, so assume that its files are writable.
    facts.files[path] = {.content = place.content().value_or(""),
                         .writable = facts.captured || access(place.system_path().c_str(), W_OK) == 0};
    return;
  }
  const std::string& pattern = patterns.front();
  if (pattern.find_first_of("*?[") == std::string::npos) {
    read_matches(place / pattern, path + "/" + pattern, patterns.subspan(1), facts);
    return;
  }
  for (const std::string& name : place.children()) {
    if (fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0) {
      read_matches(place / name, path + "/" + name, patterns.subspan(1), facts);
    }
  }
}

// Replaces {device} and the other placeholders in one pass, so that braces inside a value are not expanded again.
std::string fill_in(std::string_view text, const RdmaPort& port) {
  const std::map<std::string_view, std::string> values{{"{device}", port.device},
                                                       {"{port}", std::to_string(port.port)},
                                                       {"{interface}", port.interface},
                                                       {"{pci}", port.pci}};
  std::string filled;
  while (!text.empty()) {
    const auto found = std::ranges::find_if(values, [&](const auto& entry) { return text.starts_with(entry.first); });
    filled += found == values.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == values.end() ? 1 : found->first.size());
  }
  return filled;
}

}  // namespace

std::vector<NodeCommand> commands_for(const Probes& probes, const NodeFacts& facts) {
  std::vector<NodeCommand> commands;
  for (const NodeCommand& command : probes.commands) {
    if (command.link_layer.empty()) commands.push_back(command);
    for (const RdmaPort& port : facts.ports) {
      if (command.link_layer.empty() || !matches(command.link_layer, port.link_layer) ||
          !matches(command.driver, port.driver))
        continue;
      NodeCommand& own = commands.emplace_back(NodeCommand{fill_in(command.name, port)});
      for (const std::string& argument : command.arguments) own.arguments.push_back(fill_in(argument, port));
    }
  }
  return commands;
}

void read_probes(const TreePath& top, const Probes& probes, NodeFacts& facts) {
  for (const std::string& pattern : probes.files) read_matches(top, "", split(pattern, "/"), facts);
  if (!facts.captured) return;
  for (const NodeCommand& command : commands_for(probes, facts)) {
    if (const auto output = (top / "commands" / command.name).content()) facts.commands[command.name] = *output;
  }
}

}  // namespace fabricgate::node
