// What a plugin declares about itself, independent of any node. In the fields below, a "pattern" ignores case, and its
// `*` matches any text.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate {

using Env = std::map<std::string, std::string>;

// The values that a profile or recipe gives for the plugins' parameters, by name. The core has validated them.
using Parameters = std::map<std::string, std::string>;

enum class ParameterKind { text, word, flag, integer, number };
constexpr std::array<std::string_view, 5> spellings(ParameterKind) {
  return {"text", "word", "flag", "integer", "number"};
}
constexpr ParameterKind if_unknown(ParameterKind) {
  return ParameterKind::text;
}

// A setting that the plugin accepts. A `word` value arrives in lower case, and a `flag` as "true" or "false".
struct Parameter {
  std::string name;
  ParameterKind kind = ParameterKind::text;
  std::string summary;
  std::vector<std::string> words;  // the allowed values of a `word`
  double least = 0;                // `least` and `most` bound an `integer` or a `number`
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
constexpr SkipEntry if_unknown(ResourceKind) {
  return {};
}

// A Kubernetes resource that a pod must request to use the fabric. The pod requests all the units that its node offers.
struct Resource {
  ResourceKind kind = ResourceKind::extended;
  std::string name;
  int default_count = 1;               // the units to request when there is no cluster to query
  std::string manifest;                // for `domain`: the object as JSON, with ${NAME} and ${TEMPLATE} to fill in
  std::string node_label;              // for `domain`: the label that marks a node as part of such a domain
  bool shared = false;                 // one unit gives access to every device, so a pod requests only one
  std::vector<Resource> alternatives;  // tried in order on a node that does not offer this resource
  // For `extended`: a pattern for related names, such as one for each rail. A pod requests every match on its node.
  std::string pattern;
  FABRICGATE_FIELDS(kind, name, default_count, manifest, node_label, shared, alternatives, pattern)
};

// A container image that can use the fabric, and the settings that apply only inside that image.
struct Image {
  std::string reference;
  std::map<std::string, Env> env;  // by architecture, as `uname -m` spells it
  std::string mpirun;
  std::string benchmark;  // the path of all_reduce_perf
  bool has_sshd = false;
  FABRICGATE_FIELDS(reference, env, mpirun, benchmark, has_sshd)
};

// A kind of NCCL connection that counts as this fabric. An empty provider or link layer matches any.
struct Carrier {
  std::string network;     // a pattern for Route::network
  std::string provider;    // a pattern for Route::provider
  std::string link_layer;  // "RoCE" or "IB"
  bool opaque = false;     // the log cannot show whether such a connection used this fabric, so it is no evidence
  FABRICGATE_FIELDS(network, provider, link_layer, opaque)
};

// A read-only command whose output the plugin needs from each node.
struct NodeCommand {
  std::string name;  // its key in NodeFacts::commands
  std::vector<std::string> arguments;
  // If set, the command runs once for each RDMA port that has this link layer and `driver`. {device}, {port},
  // {interface} and {pci} in its name and arguments are replaced with that port's values.
  std::string link_layer;
  std::string driver = "*";  // a pattern
  bool thorough = false;     // too slow for every run, so only `doctor` runs it
  FABRICGATE_FIELDS(name, arguments, link_layer, driver, thorough)
};

// What agents gather beyond the standard facts.
struct Probes {
  std::vector<std::string> files;  // absolute paths, with shell wildcards
  std::vector<NodeCommand> commands;
  std::vector<std::string> env;  // patterns for the names of environment variables to read on the node
  FABRICGATE_FIELDS(files, commands, env)
};

// A check that runs the vendor's own benchmark on each node separately, instead of fabricgate's ranks.
struct Benchmark {
  std::string check;  // the check's name, as in "acme-all-reduce-bw"
  FABRICGATE_FIELDS(check)
};

// What a log line says about a run.
enum class Role {
  cause,        // the line reports a fault that can break a run
  launch,       // a cause only if the job never started, because launchers retry
  consequence,  // the line is a symptom of some other failure
  explanation,  // the line is ignored, unless it explains one of the run's findings
  notice,       // the run continues, but not in the way that was requested
  harmless,
  success,  // the line shows that a job completed, for jobs that print no results table
};
constexpr std::array<std::string_view, 7> spellings(Role) {
  return {"cause", "launch", "consequence", "explanation", "notice", "harmless", "success"};
}
constexpr SkipEntry if_unknown(Role) {
  return {};
}

// Where the fault behind a log line lies.
enum class Scope {
  job,
  host,  // on the host that printed the line, so the finding may name that host
  link,  // at either end of a connection, or between them
};
constexpr std::array<std::string_view, 3> spellings(Scope) {
  return {"job", "host", "link"};
}
constexpr Scope if_unknown(Scope) {
  return Scope::job;
}

// A known log line. docs/reference/diagnosis.md explains how the cause is chosen when several entries match.
struct Diagnosis {
  std::string id;  // the finding's id, which must stay stable
  Role role = Role::cause;
  Scope scope = Scope::job;
  std::vector<std::string> patterns;  // the entry applies if any of these matches part of a line
  std::string symptom;                // what the line says, in plain words
  std::string cause;                  // if empty, the report quotes the line instead
  bool confirmed = false;             // if false, the report presents the cause as a guess
  std::string remedy;
  std::vector<std::string> explains;  // patterns for the ids of the findings that this line explains
  bool fatal = false;                 // the benchmark reports its own failure, whatever its table shows
  std::vector<std::string> needs;     // if given, the entry applies only if one of these matches a line of the job
  std::vector<std::string> unless;    // the entry does not apply if one of these matches a line of the job
  FABRICGATE_FIELDS(id, role, scope, patterns, symptom, cause, confirmed, remedy, explains, fatal, needs, unless)
};

enum class CounterKind { sent, retransmission, drop, link_flap, pause, congestion };
constexpr std::array<std::string_view, 6> spellings(CounterKind) {
  return {"sent", "retransmission", "drop", "link_flap", "pause", "congestion"};
}
constexpr SkipEntry if_unknown(CounterKind) {
  return {};
}

// A port's counter in sysfs, or its interface's counter in ethtool. A `sent` counter must be known to include RDMA
// traffic. If a port has several `sent` counters, the first one listed is used.
struct Counter {
  std::string name;  // a pattern
  CounterKind kind = CounterKind::sent;
  std::string driver = "*";  // a pattern for the PCI driver
  int bytes = 1;             // the most bytes that one unit of a `sent` counter represents
  FABRICGATE_FIELDS(name, kind, driver, bytes)
};

// A vendor's shell script that sets the variables which its fabric needs. It is sourced on each node.
struct EnvScript {
  std::string path;
  Env env;                     // the variables that the script needs
  std::string library_folder;  // if set, it goes first in LD_LIBRARY_PATH
  FABRICGATE_FIELDS(path, env, library_folder)
};

// Something that the fabric can do for an all-reduce between hosts, such as adding up the data in its switches.
// `assess` says whether a run used it.
struct FabricFeature {
  std::string name;                // as reports show it
  std::string parameter;           // a `flag` parameter with which a recipe requires it
  Env env;                         // makes NCCL use it when it is required; `pin_env` is then not set
  std::vector<std::string> lines;  // patterns for the log lines that `assess` needs
  FABRICGATE_FIELDS(name, parameter, env, lines)
};

// The libraries that the agent loads to drive a vendor's GPUs. Of each list of files, it takes the first that loads.
struct GpuLibraries {
  std::string runtime;                     // the API: "cuda" or "hip"
  std::vector<std::string> runtime_files;  // libraries that have that API, or that link to one that has it
  std::string collectives;                 // the name of the library with NCCL's API, as reports show it
  std::vector<std::string> collectives_files;
  std::string net_plugin_file;  // the network plugin which that library loads by default
  FABRICGATE_FIELDS(runtime, runtime_files, collectives, collectives_files, net_plugin_file)
};

// How to find and use one vendor's GPUs.
struct GpuSupport {
  std::vector<std::string> devices;  // patterns for VENDOR:DEVICE:CLASS in hex, as in "10de:*:0302"
  GpuLibraries libraries;
  std::string driver;                    // the kernel module
  std::string device_files;              // the path of each GPU's file in /dev, without its number
  std::vector<std::string> visible_env;  // the variables that list the GPUs which a process may use
  std::string conf_file;                 // the collective library's settings, as in "nccl.conf"
  std::string resource;                  // the Kubernetes extended resource
  std::string device_class;              // the DRA driver and its DeviceClass; empty if there is none
  // The next step for findings of the core and the SDK, by id, where their own would name another vendor's tools.
  std::map<std::string, std::string> remedies;
  // GPUs' names by PCI id, as in "10de:2330". They replace the runtime's, which may be empty or generic.
  std::map<std::string, std::string> models;
  FABRICGATE_FIELDS(devices, libraries, driver, device_files, visible_env, conf_file, resource, device_class, remedies,
                    models)
};

struct Description {
  std::string name;    // lower-case letters, digits and dashes
  std::string class_;  // "net", "nvlink", ...; "audit" for an auditor, and "gpu" for a GPU plugin
  std::string summary;
  std::string detection;  // how the fabric is found, in words
  bool fallback = false;  // selected only if no other fabric of its class is found, as sockets are
  std::vector<Resource> resources;
  Env env;  // for every NCCL run with this fabric
  // Extra variables for the check that tests this fabric's class. They make NCCL fail instead of falling back.
  Env pin_env;
  std::vector<std::string> unset_env;  // patterns for inherited variables that NCCL must not see
  Image image;
  std::vector<std::string> expected_banners;   // patterns that must match each rank's NCCL log
  std::vector<std::string> forbidden_banners;  // patterns that show that another transport was used
  std::vector<Carrier> carriers;
  std::string provider;  // the libfabric provider for the host engine; empty if that engine cannot use the fabric
  Probes probes;
  std::vector<Diagnosis> diagnoses;  // tried in order, before the core's diagnoses
  std::vector<Counter> counters;
  std::vector<Parameter> parameters;
  std::optional<Benchmark> benchmark;
  // The fabrics whose switches this plugin audits, as in {"roce"}. A plugin that lists any is an auditor and not a
  // fabric: only its `audit` call is used, and it receives the profile's parameters for the audited fabric. A fabric
  // that audits its own switches leaves this empty.
  std::vector<std::string> audits;
  std::vector<std::string> aliases;  // other names that a user may give for this fabric, in lower case
  // The fabric that this one is a special case of. On a node that has both, detection chooses this one, and a run that
  // proves this one proves that one too.
  std::string refines;
  bool nccl_only = false;              // only NCCL can use the fabric, so detection for the host engine passes it over
  std::vector<EnvScript> env_scripts;  // the first that exists on a node is sourced
  std::vector<std::string> fixed_env;  // patterns for the variables that must not be overridden or swept
  std::vector<FabricFeature> features;
  std::optional<GpuSupport> gpus;  // if set, the plugin supports a vendor's GPUs, and is not a fabric
  FABRICGATE_FIELDS(name, class_, summary, detection, fallback, resources, env, pin_env, unset_env, image,
                    expected_banners, forbidden_banners, carriers, provider, probes, diagnoses, counters, parameters,
                    benchmark, audits, aliases, refines, nccl_only, env_scripts, fixed_env, features, gpus)
};

}  // namespace fabricgate
