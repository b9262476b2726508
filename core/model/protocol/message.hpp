// The messages between the core, the agents and the ranks. Each is one JSON object on one line.
#pragma once

#include "model/protocol/gpu_vendor.hpp"
#include "model/protocol/host_report.hpp"
#include "model/protocol/link_facts.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

// The core and its agents must have exactly the same version.
inline constexpr std::uint64_t protocol_version = 1;

// The comment beside each kind lists the fields of Message that the kind uses.
// clang-format off
enum class Kind {
  // From the core.
  ping,         // number: seconds that a listening agent waits for another relay; 0 to exit with this one
  survey,       // survey
  start,        // job, launches
  stop,         // job
  value,        // job, rank (-1 for all), key, and text or number; the reply to `lookup` or `minimum`
  count,        // no fields; asks the agent to read the NICs' counters
  route,        // sent to a relay. peers; key: the line that admits it; number: seconds to try to reach the peers
  // From an agent.
  hello,        // number: the protocol version
  pong,         // number: the ping's; an agent that cannot wait for another relay gives 0
  facts,        // facts, links, timed_out, or failure; text: an id that all agents on one machine share
  counters,     // counters
  started,      // job, rank, number: the rank's process id
  log,          // job, rank, text: whole lines
  exit,         // job, rank, number: the exit status, or 128 plus the signal; text: the same in words
  // From a rank. Its agent fills in job and rank.
  publish,      // key, text: stores a value for other ranks to look up
  lookup,       // key
  minimum,      // key, number: asks for the lowest number that any rank gives for this key
  identity,
  reduced,      // number: the largest size that the rank will measure, when that is less than was asked for
  link,
  measurement,
  report,
  failure,
  done,
  // From the channel itself.
  lost,         // text: why the connection was lost
};
// clang-format on
constexpr std::array<std::string_view, 25> spellings(Kind) {
  return {"ping",    "survey",   "start",       "stop",   "value",   "count",   "route",  "hello",   "pong",
          "facts",   "counters", "started",     "log",    "exit",    "publish", "lookup", "minimum", "identity",
          "reduced", "link",     "measurement", "report", "failure", "done",    "lost"};
}

struct Survey {
  Probes probes;
  bool gpus = false;  // query the GPU runtime, which can take many seconds
  GpuVendors vendors;
  std::map<std::string, std::vector<EnvScript>> scripts;  // by plugin
  std::optional<LinkQuery> links;
  std::optional<double> tool_seconds;  // if set, no tool or library may take longer
  bool passive = false;                // send no query to a switch, and do not start libfabric
  FABRICGATE_FIELDS(probes, gpus, vendors, scripts, links, tool_seconds, passive)
};

struct RankLaunch {
  RankSpec spec;
  Env env;
  std::vector<std::string> unset_env;  // patterns for the variables to remove before `env` is added
  std::vector<std::string> program;    // a command to run instead of a built-in rank; its output is the rank's log
  std::vector<std::string> library_folders;  // these go before the other folders in LD_LIBRARY_PATH
  FABRICGATE_FIELDS(spec, env, unset_env, program, library_folders)
};

// An agent that waits for a TCP connection from the relay.
struct Peer {
  std::string name;
  std::vector<std::string> addresses;  // IP addresses or host names; each is tried
  int port = 0;
  FABRICGATE_FIELDS(name, addresses, port)
};

struct Message {
  Kind kind = Kind::ping;
  int job = 0;
  int rank = 0;
  std::string key;
  std::string text;
  std::uint64_t number = 0;
  std::optional<Survey> survey;
  std::optional<NodeFacts> facts;
  std::vector<RankLaunch> launches;
  std::vector<Peer> peers;
  std::vector<PortCounters> counters;
  std::optional<Identity> identity;
  std::optional<HostLink> link;
  std::optional<Measurement> measurement;
  std::optional<HostReport> report;
  std::optional<Finding> failure;
  std::optional<LinkFacts> links;
  std::vector<std::string> timed_out;  // the tools and libraries that did not answer in time, as in "cuda"
  FABRICGATE_FIELDS(kind, job, rank, key, text, number, survey, facts, launches, peers, counters, identity, link,
                    measurement, report, failure, links, timed_out)
};

// Encodes a message as one line, including the newline.
std::string to_line(const Message& message);
// Prefixes a line with a peer's index, as in "@3 ". Every line that passes through a relay has this prefix.
std::string address_line(std::size_t peer, std::string_view line);
// Removes the prefix that address_line added, and returns the peer's index. Null if the line has no prefix.
std::optional<std::size_t> take_address(std::string_view& line);

// `fabricgate-agent listen` prints this when it is ready, followed by its port, host name and Slurm node name.
inline constexpr std::string_view listening_mark = "@fabricgate-listening ";

// Null for a line that is not a message, such as a login banner.
std::optional<Message> from_line(std::string_view line);

}  // namespace fabricgate::inline model
