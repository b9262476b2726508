#pragma once

#include <optional>
#include <vector>

#include "base/process/stream.hpp"
#include "fabricgate/description.hpp"

namespace fabricgate::inline base {

struct Command {
  std::vector<std::string> arguments;  // the first is looked up on PATH; no shell reads any of them
  Env env;
  std::vector<std::string> unset_env;  // patterns, removed from the inherited environment before `env` is added
};

struct Exit {
  int status = 0;  // 128 plus the signal, if one ended it
  std::string words;
};

// A child process on three pipes. It leads its own process group, so Ctrl-C reaches only its parent, who ends it in
// good order. If the parent dies, it gets `parent_death_signal`.
class Child {
 public:
  struct Handlers {
    Stream::LineHandler on_output;
    Stream::LineHandler on_error;
    std::function<void(const Exit&)> on_exit;  // after its last line
  };

  // Throws Error "setup.program".
  Child(Loop& loop, const Command& command, Handlers handlers, int parent_death_signal);
  ~Child();

  Stream& input() { return *input_; }
  int process() const { return process_; }
  bool running() const { return running_; }
  // To the whole group.
  void signal(int number) const;

 private:
  int process_ = 0;
  bool running_ = true;
  std::optional<Stream> input_;
  std::optional<Stream> output_;
  std::optional<Stream> errors_;
  Subscription exit_;
};

// Empty if there is no such program.
std::string find_program(const std::string& name);

}  // namespace fabricgate::inline base
