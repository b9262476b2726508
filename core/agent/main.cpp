#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "agent/agent.hpp"
#include "agent/rank_process.hpp"
#include "base/install.hpp"

namespace fabricgate {
namespace {

constexpr int bad_usage = 4;

int dispatch(const std::vector<std::string>& words) {
  const std::string command = words.empty() ? "" : words[0];
  if (command == "rank") return run_rank_process();
  if (command == "probe" && words.size() == 2) return run_probe(words[1]);
  if (command == "serve" && words.size() == 1) return serve({});
  if (command == "serve" && words.size() == 3) return serve({.host = words[1], .root = words[2]});
  if (command == "--version") {
    std::printf("fabricgate-agent %s, protocol %d, engines: host%s\n", version().c_str(),
                static_cast<int>(protocol_version), has_nccl_engine() ? ", nccl" : "");
    return 0;
  }
  std::fputs("fabricgate starts this program on each node; run `fabricgate --help` instead.\n", stderr);
  return bad_usage;
}

}  // namespace
}  // namespace fabricgate

int main(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  int status = 1;
  try {
    status = fabricgate::dispatch({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fabricgate-agent: %s\n", error.what());
  }
  // Vendors' exit handlers can hang on a thread that is stuck in a driver.
  std::fflush(stdout);
  _exit(status);
}
