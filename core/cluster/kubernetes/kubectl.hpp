// The one way to the cluster, so that every kubeconfig, context and authentication plugin works.
#pragma once

#include "base/error.hpp"
#include "base/process/subprocess.hpp"

namespace fabricgate::cluster::kubernetes {

// Each is empty for kubectl's own choice.
struct Access {
  std::string kubeconfig;
  std::string context;
  std::string namespace_name;
};

struct Call {
  std::vector<std::string> arguments;
  std::string_view input;
  double seconds = 60;
};

using Outcome = Subprocess::Outcome;

class Kubectl {
 public:
  Kubectl(Loop& loop, Access access) : loop_(loop), access_(std::move(access)) {}

  Command command(const std::vector<std::string>& arguments) const;

  // A few at a time. Once `stop` holds, those under way are ended and the rest are failures.
  std::vector<Outcome> run_all(const std::vector<Call>& calls, const std::function<bool()>& stop = {}) const;
  Outcome run(const Call& call, const std::function<bool()>& stop = {}) const { return run_all({call}, stop).front(); }
  void pause(double seconds, const std::function<bool()>& stop = {}) const;

 private:
  Loop& loop_;
  Access access_;
};

// The line in which a failed kubectl says why.
std::string complaint(const Outcome& outcome);
bool is_denied(const Outcome& outcome);
// As in "secrets".
std::vector<std::string> denied_resources(const Outcome& outcome);
bool is_unknown_kind(const Outcome& outcome);
// For a call that failed. `action` is as in "list nodes".
Error refusal(const std::string& action, const Outcome& outcome);

}  // namespace fabricgate::cluster::kubernetes
