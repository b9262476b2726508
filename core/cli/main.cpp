#include <csignal>

#include "base/install.hpp"
#include "cli/dispatch.hpp"

int main(int count, char** arguments) {
  // Ignore these signals, so that a closed pipe or a file size limit is reported as a write error.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  fabricgate::allow_many_files();
  return fabricgate::cli::dispatch({arguments + 1, arguments + count});
}
