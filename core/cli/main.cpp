#include <csignal>

#include "base/install.hpp"
#include "cli/dispatch.hpp"

int main(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  fabricgate::allow_many_files();
  return fabricgate::dispatch({arguments + 1, arguments + count});
}
