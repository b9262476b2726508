// What a plugin declares, whatever the node. A "pattern" ignores case, and `*` in it stands for any text.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate {

using Env = std::map<std::string, std::string>;

// What a profile or a recipe gives for the plugins' parameters, by name. The core has checked each value.
using Parameters = std::map<std::string, std::string>;

enum class ParameterKind { text, word, flag, integer, number };
constexpr std::array<std::string_view, 5> spellings(ParameterKind) {
  return {"text", "word", "flag", "integer", "number"};
}

// A setting of the plugin's own. A `word` arrives in lower case, and a `flag` as "true" or "false".
struct Parameter {
  std::string name;
  ParameterKind kind = ParameterKind::text;
  std::string summary;
  std::vector<std::string> words;  // that a `word` may be
  double least = 0;                // of an `integer` or a `number`
  double most = 1e15;
  FABRICGATE_FIELDS(name, kind, summary, words, least, most)
};

enum class ResourceKind {
  extended,  // a Kubernetes extended resource
  claim,     // a DRA claim; `name` is the DeviceClass
  domain,    // an object whose controller makes a ResourceClaimTemplate; `name` is the pod's name for the claim
};
constexpr std::array<std::string_view, 3> spellings(ResourceKind) {
  return {"extended", "claim", "domain"};
}

// What a pod must ask for to reach the fabric. It takes all that its node offers.
struct Resource {
  ResourceKind kind = ResourceKind::extended;
  std::string name;
  int default_count = 1;               // when there is no cluster to ask
  std::string manifest;                // for `domain`: the object as JSON, with ${NAME} and ${TEMPLATE} to fill in
  std::string node_label;              // for `domain`: the label that a node has only if it is in such a domain
  bool shared = false;                 // one unit gives every device, so a pod takes only one
  std::vector<Resource> alternatives;  // tried in order, on a node that does not offer this one
  FABRICGATE_FIELDS(kind, name, default_count, manifest, node_label, shared, alternatives)
};

// A container image that can drive the fabric, and what holds only inside it.
struct Image {
  std::string reference;
  std::map<std::string, Env> env;  // by architecture, as `uname -m` spells it
  std::string mpirun;
  std::string benchmark;  // the path of all_reduce_perf
  bool has_sshd = false;
  FABRICGATE_FIELDS(reference, env, mpirun, benchmark, has_sshd)
};

// A kind of connection that is this fabric. An empty provider or link layer accepts any.
struct Carrier {
  std::string network;     // a pattern for Route::network
  std::string provider;    // a pattern for Route::provider
  std::string link_layer;  // "RoCE" or "IB"
  bool opaque = false;     // it may be this fabric, but its log cannot show that: neither proof nor disproof
  FABRICGATE_FIELDS(network, provider, link_layer, opaque)
};

// A read-only command whose output the plugin needs from each node.
struct NodeCommand {
  std::string name;  // its key in NodeFacts::commands
  std::vector<std::string> arguments;
  // If set, it runs once for each RDMA port with this link layer and `driver`, and {device}, {port}, {interface} and
  // {pci} in its name and arguments are that port's.
  std::string link_layer;
  std::string driver = "*";  // a pattern
  bool thorough = false;     // it is too slow for every run, so only `doctor` asks for it
  FABRICGATE_FIELDS(name, arguments, link_layer, driver, thorough)
};

// What agents gather beyond the standard facts.
struct Probes {
  std::vector<std::string> files;  // absolute paths, with shell wildcards
  std::vector<NodeCommand> commands;
  std::vector<std::string> env;  // patterns for the variables of the node's own environment
  FABRICGATE_FIELDS(files, commands, env)
};

// A check in which the vendor's own program runs on each node by itself, in place of our ranks.
struct Benchmark {
  std::string check;  // its name, as in "acme-all-reduce-bw"
  FABRICGATE_FIELDS(check)
};

// What a log line says about a run.
enum class Role {
  cause,        // it can break a run
  launch,       // a cause only if the job never started, since launchers retry
  consequence,  // it follows from some other failure
  explanation,  // routine, unless the run has a finding that it explains
  notice,       // the run goes on, but not as it was asked to
  harmless,
  success,  // a job that prints no table reached its end
};
constexpr std::array<std::string_view, 7> spellings(Role) {
  return {"cause", "launch", "consequence", "explanation", "notice", "harmless", "success"};
}

// Where the fault behind a log line lies.
enum class Scope {
  job,
  host,  // on the host that printed the line, which may therefore be named
  link,  // at either end or between them
};
constexpr std::array<std::string_view, 3> spellings(Scope) {
  return {"job", "host", "link"};
}

// A known log line. docs/diagnosis.md tells how the entries are weighed.
struct Diagnosis {
  std::string id;  // of the finding; stable
  Role role = Role::cause;
  Scope scope = Scope::job;
  std::vector<std::string> patterns;  // any of them, anywhere in a line
  std::string symptom;                // what the line says, in plain words
  std::string cause;
  bool confirmed = false;  // else the cause is worded as a guess
  std::string remedy;
  std::vector<std::string> explains;  // patterns for the ids that it accounts for
  bool fatal = false;                 // the benchmark's own word that it failed, whatever its table shows
  FABRICGATE_FIELDS(id, role, scope, patterns, symptom, cause, confirmed, remedy, explains, fatal)
};

enum class CounterKind { sent, retransmission, drop, link_flap, pause, congestion };
constexpr std::array<std::string_view, 6> spellings(CounterKind) {
  return {"sent", "retransmission", "drop", "link_flap", "pause", "congestion"};
}

// A port's counter in sysfs, or its interface's in ethtool. Of those that count what is `sent`, the first that a port
// has is used, and each must be known to count RDMA traffic.
struct Counter {
  std::string name;  // a pattern
  CounterKind kind = CounterKind::sent;
  std::string driver = "*";  // a pattern for the PCI driver
  int bytes = 1;             // that one step of a `sent` counter stands for, at most
  FABRICGATE_FIELDS(name, kind, driver, bytes)
};

struct Description {
  std::string name;    // lower-case letters, digits and dashes
  std::string class_;  // "net", "nvlink", ...
  std::string summary;
  std::string detection;  // how the fabric is found, in words
  bool fallback = false;  // what traffic falls back to: selected only when nothing else of its class is found
  std::vector<Resource> resources;
  Env env;                             // for every NCCL run with this fabric
  Env pin_env;                         // added in the check of its own class, so that a fallback becomes an error
  std::vector<std::string> unset_env;  // patterns for inherited variables that NCCL must not see
  Image image;
  std::vector<std::string> expected_banners;   // patterns that each rank's NCCL log must hold
  std::vector<std::string> forbidden_banners;  // patterns that disprove the fabric
  std::vector<Carrier> carriers;
  std::string provider;  // libfabric's, for the host engine; empty if that engine cannot use the fabric
  Probes probes;
  std::vector<Diagnosis> diagnoses;  // tried in order, and before the core's
  std::vector<Counter> counters;
  std::vector<Parameter> parameters;
  std::optional<Benchmark> benchmark;
  // The fabrics whose switches this plugin audits, as in {"roce"}. A plugin that lists any is an auditor and not a
  // fabric: only its `audit` call is used, and it receives the profile's parameters for the audited fabric. A fabric
  // that audits its own switches leaves this empty.
  std::vector<std::string> audits;
  FABRICGATE_FIELDS(name, class_, summary, detection, fallback, resources, env, pin_env, unset_env, image,
                    expected_banners, forbidden_banners, carriers, provider, probes, diagnoses, counters, parameters,
                    benchmark, audits)
};

}  // namespace fabricgate
