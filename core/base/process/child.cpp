#include "base/process/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
namespace launcher = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
namespace launcher = boost::process;
#endif

#include "base/error.hpp"
#include "base/install.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

Error cannot_start(const std::string& program, const std::string& reason) {
  return {"setup.program"_id, "cannot start " + program + ": " + reason,
          "Check that it is installed and on PATH, and that the limits on processes and open files allow it."};
}

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw cannot_start("a process", std::strerror(errno));
  }
  ~Pipe() {
    for (const int end : ends_) {
      if (end >= 0) close(end);
    }
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  int end(std::size_t which) const { return ends_[which]; }
  int release(std::size_t which) { return std::exchange(ends_[which], -1); }

 private:
  std::array<int, 2> ends_{};
};

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const auto removes = [&](const std::string& pattern) { return matches(pattern, name); };
    if (!command.env.contains(name) && std::ranges::none_of(command.unset_env, removes)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.env) entries.push_back(name + "=" + value);
  return entries;
}

Exit exit_of(int status) {
  if (!WIFSIGNALED(status)) return {WEXITSTATUS(status), "exited with status " + std::to_string(WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  return {128 + signal, "was ended by signal " + std::to_string(signal) + " (" + strsignal(signal) + ")"};
}

}  // namespace

std::string find_program(const std::string& name) {
  const auto is_executable = [](const std::string& path) {
    std::error_code ignored;
    return access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored);
  };
  if (contains(name, "/")) return is_executable(name) ? name : "";
  for (const std::string& folder : split(environment_value("PATH") + ":/usr/bin:/bin", ":")) {
    if (is_executable(folder + "/" + name)) return folder + "/" + name;
  }
  return "";
}

Child::Child(Loop& loop, const Command& command, Handlers handlers, int parent_death_signal) {
  const std::string program = find_program(command.arguments.at(0));
  if (program.empty()) throw cannot_start(command.arguments[0], "no executable file of that name was found");
  std::vector<std::string> entries = environment_of(command);
  std::vector<char*> environment(entries.size() + 1);
  std::ranges::transform(entries, environment.begin(), [](std::string& entry) { return entry.data(); });

  Pipe input;
  Pipe output;
  Pipe errors;
  const pid_t parent = getpid();
  const auto in_child = [&](auto& executor) {
    executor.env = environment.data();
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, parent_death_signal);
    if (getppid() != parent) _exit(1);
    std::signal(SIGPIPE, SIG_DFL);
    dup2(input.end(0), STDIN_FILENO);
    dup2(output.end(1), STDOUT_FILENO);
    dup2(errors.end(1), STDERR_FILENO);
  };
  try {
    launcher::child child(launcher::exe = program,
                          launcher::args = std::vector(command.arguments.begin() + 1, command.arguments.end()),
                          launcher::extend::on_exec_setup = in_child);
    process_ = child.id();
    child.detach();
  } catch (const std::system_error& error) {
    throw cannot_start(program, error.code().message());
  }

  input_.emplace(loop, input.release(1));
  output_.emplace(loop, output.release(0)).read_lines(std::move(handlers.on_output));
  errors_.emplace(loop, errors.release(0)).read_lines(std::move(handlers.on_error));
  exit_ = loop.on_exit(process_, [this, on_exit = std::move(handlers.on_exit)](int status) {
    running_ = false;
    input_->close();
    errors_->drain();
    output_->drain();
    on_exit(exit_of(status));
  });
}

Child::~Child() {
  signal(SIGKILL);
}

void Child::signal(int number) const {
  if (running_) kill(-process_, number);
}

}  // namespace fabricgate::inline base
