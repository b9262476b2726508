// The build runs this to write the man pages and completions into the folder given as its argument.
#include <array>
#include <cstdio>
#include <ctime>

#include "base/files.hpp"
#include "base/install.hpp"
#include "cli/commands.hpp"
#include "cli/usage/usage.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

std::string build_date() {
  const std::time_t when = to_number<std::time_t>(environment_value("SOURCE_DATE_EPOCH")).value_or(std::time(nullptr));
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F", gmtime_r(&when, &parts))};
}

void save(const std::string& folder, const std::string& name, const std::string& text) {
  make_folder(folder);
  replace_file(folder + "/" + name, text);
}

void write_usage(const std::string& share) {
  const Commands commands = all_commands();
  const std::string pages = share + "/man/man1";
  const std::string date = build_date();
  save(share + "/bash-completion/completions", "fabricgate", bash_completion(commands));
  save(share + "/zsh/site-functions", "_fabricgate", zsh_completion(commands));
  for (const CliCommand& command : commands) save(pages, page_name(command) + ".1", command_page(command, date));
  // Write this page last, because the build uses it as the marker that every file was written.
  save(pages, "fabricgate.1", overview_page(commands, date));
}

}  // namespace
}  // namespace fabricgate::cli

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("give one folder");
  fabricgate::cli::write_usage(arguments[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "write-usage: %s\n", error.what());
  return 1;
}
