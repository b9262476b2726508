#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "model/protocol/meeting.hpp"
#include "node/agent/fact_collector.hpp"
#include "node/agent/modes.hpp"
#include "node/agent/rank_process.hpp"

namespace fabricgate::node {
namespace {

constexpr int bad_usage = 4;
// How long `listen` waits for the core to connect.
constexpr int default_wait_seconds = 600;

int dispatch(const std::vector<std::string>& words) {
  const std::string command = words.empty() ? "" : words[0];
  if (command == "rank") return run_rank_process();
  if (command == "probe" && words.size() >= 2) return run_probe(words[1], words.size() > 2 ? words[2] : "");
  if (command == "serve" && words.size() == 1) return serve({});
  if (command == "serve" && words.size() == 3) return serve({.host = words[1], .root = words[2]});
  if (command == "listen" && words.size() <= 3) {
    const auto number = [&](std::size_t index, int fallback) {
      return index < words.size() ? to_number<int>(words[index]) : fallback;
    };
    if (number(1, 0) && number(2, 0))
      return listen_and_serve(take_secret(), *number(2, agent_port), *number(1, default_wait_seconds));
  }
  if (command == "relay") return relay();
  if (command == "meet") return meet();
  if (command == "install" && words.size() == 2) {
    std::filesystem::copy_file(own_program(), words[1] + "/fabricgate-agent",
                               std::filesystem::copy_options::overwrite_existing);
    return 0;
  }
  if (command == "--version") {
    std::printf("fabricgate-agent %s, protocol %d, engines: host, nccl\n", version().c_str(),
                static_cast<int>(protocol_version));
    return 0;
  }
  std::fputs("fabricgate starts this program on each node; run `fabricgate --help` instead.\n", stderr);
  return bad_usage;
}

}  // namespace
}  // namespace fabricgate::node

int main(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  fabricgate::allow_many_files();
  int status = 1;
  try {
    status = fabricgate::node::dispatch({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fabricgate-agent: %s\n", error.what());
  }
  // Skip the exit handlers, because a vendor library's handler can hang if a thread is stuck in the driver.
  std::fflush(stdout);
  _exit(status);
}
