#pragma once

#include <optional>
#include <vector>

#include "base/process/stream.hpp"
#include "fabricgate/description.hpp"

namespace fabricgate::inline base {

struct Command {
  std::vector<std::string> arguments;  // the first is the program, looked up on PATH; no shell is involved
  Env env;
  std::vector<std::string> unset_env;  // patterns for the inherited variables to remove before `env` is added
};

struct Exit {
  int status = 0;     // the exit status, or 128 plus the signal number if a signal ended the process
  std::string words;  // for messages, as in "exited with status 1"
};

// A child process with pipes for its standard input, output and error. It has its own process group, so Ctrl-C reaches
// only the parent, which can then stop the child cleanly. If the parent dies, the child gets `parent_death_signal`.
class Child {
 public:
  struct Handlers {
    Stream::LineHandler on_output;
    Stream::LineHandler on_error;
    std::function<void(const Exit&)> on_exit;  // called after the last line of output has been delivered
  };

  // Throws Error "setup.program".
  Child(Loop& loop, const Command& command, Handlers handlers, int parent_death_signal);
  ~Child();

  Stream& input() { return *input_; }
  int process() const { return process_; }
  bool running() const { return running_; }
  // Sends the signal to the child's whole process group.
  void signal(int number) const;

 private:
  int process_ = 0;
  bool running_ = true;
  std::optional<Stream> input_;
  std::optional<Stream> output_;
  std::optional<Stream> errors_;
  Subscription exit_;
};

// Returns the program's path, or an empty string if it is not found.
std::string find_program(const std::string& name);

}  // namespace fabricgate::inline base
