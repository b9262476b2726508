#pragma once

#include <list>

#include "base/process/subprocess.hpp"
#include "model/protocol/message.hpp"
#include "node/agent/stage.hpp"

namespace fabricgate::node {

// Gathers a node's facts. Vendors' libraries and tools run in child processes, all at once, so that one that hangs or
// crashes costs only its own facts.
class Surveyor {
 public:
  Surveyor(Loop& loop, Stage stage, const Survey& survey, std::function<void(const Message&)> reply);

 private:
  void run(std::vector<std::string> arguments, std::function<void(const Subprocess::Outcome&)> take);
  template <class Facts>
  void ask_library(const std::string& library, std::optional<Facts> NodeFacts::* member);
  void count_down();

  Loop& loop_;
  Stage stage_;
  std::function<void(const Message&)> reply_;
  Message answer_{.kind = Kind::facts};
  std::list<std::optional<Subprocess>> subprocesses_;
  int awaited_ = 1;
};

// The body of `fabricgate-agent probe LIBRARY`.
int run_probe(std::string_view library);

}  // namespace fabricgate::node
