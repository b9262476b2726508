#pragma once

#include <list>

#include "base/process/subprocess.hpp"
#include "model/protocol/message.hpp"
#include "node/agent/staged_node.hpp"

namespace fabricgate::node {

// Collects a node's facts, and calls `reply` once with all of them. Vendor libraries and tools run in parallel child
// processes, so a hang or crash loses only the facts from that process.
class FactCollector {
 public:
  FactCollector(Loop& loop, StagedNode staged, const Survey& survey, std::function<void(const Message&)> reply);

 private:
  // Returns an LD_LIBRARY_PATH with the scripts' library folders, where the ranks may find a vendor's own NCCL.
  Env read_scripts(const Survey& survey);
  // `name` stands for the command in Message::timed_out.
  void run(const std::string& name, Command command, double seconds,
           std::function<void(const Subprocess::Outcome&)> take);
  void query_switch_ports(const NodeFacts& facts);
  void read_links(const LinkQuery& query);
  template <class Facts>
  void query_library(const std::string& library, std::optional<Facts> NodeFacts::* member, const Env& env = {});
  void count_down();

  Loop& loop_;
  StagedNode staged_;
  std::function<void(const Message&)> reply_;
  double most_seconds_;
  GpuLibraries libraries_;
  Message answer_{.kind = Kind::facts};
  std::map<std::string, std::string> switch_answers_;
  std::list<std::optional<Subprocess>> subprocesses_;
  int awaited_ = 1;  // the running subprocesses, plus one until the constructor ends
};

// Implements `fabricgate-agent probe LIBRARY [GPU_LIBRARIES]`, the child process that queries one library.
// `gpu_libraries` is JSON, or empty for those of the built-in vendor.
int run_probe(std::string_view library, std::string_view gpu_libraries);

}  // namespace fabricgate::node
