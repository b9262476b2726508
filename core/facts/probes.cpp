#include "facts/probes.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <span>

#include "fabricgate/text.hpp"

namespace fabricgate {
namespace {

// glob(3) would follow a link out of a capture.
void read_matches(const Place& place, const std::string& path, std::span<const std::string> patterns,
                  NodeFacts& facts) {
  if (!place) return;
  if (patterns.empty()) {
    // A capture does not keep who may write.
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

}  // namespace

void read_probes(const Place& top, const Probes& probes, NodeFacts& facts) {
  for (const std::string& pattern : probes.files) read_matches(top, "", split(pattern, "/"), facts);
  if (!facts.captured) return;
  for (const NodeCommand& command : probes.commands) {
    if (const auto output = (top / "commands" / command.name).content()) facts.commands[command.name] = *output;
  }
}

}  // namespace fabricgate
