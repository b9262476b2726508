// The table of checks. The built-in ones are listed in checks.cpp.
#pragma once

#include <deque>

#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

// What a check runs, and what it must prove.
struct Check {
  enum class Proves {
    network,      // the fabric carried every connection between hosts
    domain,       // like `network`, with a separate job for each domain of the fabric, such as an NVLink clique
    no_fallback,  // NCCL chose its fabrics as in a training job, and did not fall back to sockets
    provider,     // the host engine used the fabric's libfabric provider, on the intended NICs
    nothing,      // a plugin's own benchmark, whose output does not show the transport
  };

  std::string name;
  std::string fabric_class;
  Engine engine = Engine::nccl;
  Collective collective = Collective::all_reduce;
  Proves proves = Proves::network;
  Env env;             // variables that the check sets for its NCCL ranks
  std::string plugin;  // the plugin whose benchmark this check runs; empty for a built-in check
};

const std::deque<Check>& all_checks();
// Adds the check for a plugin's own benchmark, if it has one. Called when the plugin is loaded.
void add_plugin_check(const Description& plugin);
// Ignores case and surrounding spaces. Null if no check has this name.
const Check* find_check(std::string_view name);
// The first check in the table with this fabric class, engine and collective, or null.
const Check* check_for(const std::string& fabric_class, Engine engine, Collective collective = Collective::all_reduce);
// Returns the check that lets NCCL choose its fabrics, such as nccl-all-reduce-bw.
const Check& default_nccl_check(Collective collective = Collective::all_reduce);
// The check that differs from `check` only in its collective. Null if there is none, as for a plugin's benchmark.
const Check* with_collective(const Check& check, Collective collective);

// Returns a message such as: unknown check "x"; did you mean y?
std::string unknown_check_message(std::string_view name);

}  // namespace fabricgate::inline model
