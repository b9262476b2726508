#include <sys/resource.h>

#include <csignal>

#include "cli/dispatch.hpp"

int main(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  // Each node's channel takes three descriptors, and the usual soft limit is 1024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return fabricgate::dispatch({arguments + 1, arguments + count});
}
