#include "readers.hpp"

#include "values.hpp"

namespace switch_audit {
namespace {

void check_lines(std::string_view text) {
  constexpr std::size_t most_lines = 2'000'000;
  for (std::size_t lines = 1; !text.empty(); ++lines) {
    check_limit(lines, most_lines, "more lines");
    check_limit(take_line(text).size(), longest_line, "a line longer", " bytes");
  }
}

}  // namespace

ReadResult read_input(const Input& input, Fabric& fabric) {
  const auto json = read_json_file(input, fabric);
  if (json && !json->kind.empty()) return *json;
  if (!json) check_lines(input.text);
  const Dialect dialect = recognise_dialect(input.text);
  // A saved terminal session may hold a configuration as well as LLDP output.
  const auto lldp = json ? std::nullopt : read_lldp(input, fabric);
  if (dialect.syntax == Syntax::foreign) {
    fabric.foreign_files.push_back({input.path, dialect.system, dialect.remedy});
    return {.kind = std::string(dialect.system) + ", not read"};
  }
  if (json) return *json;
  if (lldp && dialect.syntax == Syntax::unclear) return *lldp;
  if (const auto plan = lldp ? std::nullopt : read_cable_plan(input, fabric)) return *plan;
  return read_command_lines(input, dialect.syntax, fabric).value_or(lldp.value_or(ReadResult{}));
}

}  // namespace switch_audit
