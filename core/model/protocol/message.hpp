// What the core, agents and ranks say to each other: one JSON object a line.
#pragma once

#include "model/protocol/counters.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

// A core and its agents must agree on this exactly.
inline constexpr std::uint64_t protocol_version = 1;

// clang-format off
enum class Kind {
  // From the core.
  ping,
  survey,       // survey
  start,        // job, launches
  stop,         // job
  value,        // job, rank (-1 for all), key, and text or number: answers `lookup` and `minimum`
  count,        // read the NICs' counters
  route,        // to a relay: peers, key: the secret, number: how many seconds it tries to reach them
  // From an agent.
  hello,        // number: the protocol version
  pong,
  facts,        // facts, or failure
  counters,     // counters
  started,      // job, rank, number: its process id
  log,          // job, rank, text: whole lines
  exit,         // job, rank, number: its status, or 128 plus a signal; text: the same in words
  // From a rank, with the job and rank that its agent adds.
  publish,      // key, text
  lookup,       // key
  minimum,      // key, number
  identity,
  reduced,      // number
  link,
  measurement,
  failure,
  done,
  // From the channel itself.
  lost,         // text: why
};
// clang-format on
constexpr std::array<std::string_view, 24> spellings(Kind) {
  return {"ping",    "survey",   "start",    "stop",    "value",       "count",   "route",   "hello",
          "pong",    "facts",    "counters", "started", "log",         "exit",    "publish", "lookup",
          "minimum", "identity", "reduced",  "link",    "measurement", "failure", "done",    "lost"};
}

struct Survey {
  Probes probes;
  bool gpus = false;  // ask the CUDA driver, which can take many seconds
  FABRICGATE_FIELDS(probes, gpus)
};

struct RankLaunch {
  RankSpec spec;
  Env env;
  std::vector<std::string> unset_env;  // patterns, removed before `env` is added
  std::vector<std::string> program;    // runs in place of our rank, and all that it prints is its log
  FABRICGATE_FIELDS(spec, env, unset_env, program)
};

// An agent that listens.
struct Peer {
  std::string name;
  std::vector<std::string> addresses;  // or host names; each is tried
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
  std::optional<Finding> failure;
  FABRICGATE_FIELDS(kind, job, rank, key, text, number, survey, facts, launches, peers, counters, identity, link,
                    measurement, failure)
};

// With its newline.
std::string to_line(const Message& message);
// Through a relay, each line goes with the index of its peer.
std::string address_line(std::size_t peer, std::string_view line);
// Takes the address off the line. Null if it has none.
std::optional<std::size_t> take_address(std::string_view& line);

// What `fabricgate-agent listen` prints once it does, followed by its port, its host name and Slurm's name for it.
inline constexpr std::string_view listening_mark = "@fabricgate-listening ";

// Null for a line that is no message, such as a login banner.
std::optional<Message> from_line(std::string_view line);

}  // namespace fabricgate::inline model
