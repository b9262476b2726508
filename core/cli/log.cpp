#include "cli/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "report/text/terminal.hpp"

namespace fabricgate::cli {

void start_log(bool verbose) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("fabricgate"));
  spdlog::set_pattern("%H:%M:%S.%e %v");
  spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::off);
}

bool log_step(const std::string& step) {
  spdlog::debug("{}", report::printable(step));
  return spdlog::should_log(spdlog::level::debug);
}

}  // namespace fabricgate::cli
