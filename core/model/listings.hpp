// What `plugins list`, `plugins show`, `explain` and `render` add to a result. The field names are public JSON: never
// rename or remove one.
#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate::inline model {

// The output of `plugins list` and `plugins show`. In JSON, the fields of `description` are at the same level as `path`
// and `abi_version`.
struct PluginDeclaration {
  Description description;
  std::string path;
  std::uint32_t abi_version = 0;
  FABRICGATE_FIELDS(path, abi_version)

  bool is_auditor() const { return !description.audits.empty(); }
  // The key of its list in the JSON of `plugins list`. Users' scripts pass each name in `plugins` to --fabric.
  const char* list_key() const { return is_auditor() ? "auditors" : description.gpus ? "gpu_plugins" : "plugins"; }
};

struct Explanation {
  std::string id;
  std::optional<std::string> plugin;  // null if the core defines the id
  std::string means;
  std::string remedy;
  std::optional<Role> role;  // `role` and `patterns` are set only for the diagnosis of a log line
  std::vector<std::string> patterns;
  bool node_fault = false;  // as an error, it lets a hook of `preflight` drain the node
  FABRICGATE_FIELDS(id, plugin, means, remedy, role, patterns, node_fault)
};

// The output of `explain`.
struct Explanations {
  std::vector<Explanation> entries;
  bool exact = false;  // the user gave a whole id, not a prefix
  FABRICGATE_FIELDS(entries, exact)
};

// The output of `render`: a batch script, or Kubernetes objects.
struct RenderedWorkload {
  std::string name;
  std::optional<std::string> script;
  std::string objects;  // a JSON list; empty if there is a script
};

}  // namespace fabricgate::inline model
