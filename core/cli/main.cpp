#include <csignal>

#include "base/install.hpp"
#include "cli/dispatch.hpp"

int main(int count, char** arguments) {
  // A closed pipe and a limit on file size are errors to report.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  fabricgate::allow_many_files();
  return fabricgate::cli::dispatch({arguments + 1, arguments + count});
}
