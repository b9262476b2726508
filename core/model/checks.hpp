#pragma once

#include <deque>

#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

// What a check runs, and what it must prove.
struct Check {
  enum class Proves {
    network,      // the fabric carried every connection between hosts
    domain,       // likewise, once for each of the fabric's domains
    no_fallback,  // only that nothing fell back to sockets
    provider,     // the fabric's provider, on the intended NICs
    nothing,      // a plugin's own benchmark, which shows no transport
  };

  std::string name;
  std::string fabric_class;
  Engine engine = Engine::nccl;
  Proves proves = Proves::network;
  Env env;
  std::string plugin;  // whose benchmark it is, if any
};

const std::deque<Check>& all_checks();
// For a plugin that brings a benchmark, as it is loaded.
void add_plugin_check(const Description& plugin);
// The name is trimmed and read in any case. Null if it is none of ours.
const Check* find_check(std::string_view name);
// Null if no check proves that much of that class.
const Check* check_for(const std::string& fabric_class, Engine engine);
const Check& default_nccl_check();

// As in: unknown check "x"; did you mean y?
std::string unknown_check_message(std::string_view name);

}  // namespace fabricgate::inline model
