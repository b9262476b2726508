#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

std::string file_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

Table audited_files(const Audit& audit) {
  constexpr std::size_t most_names = 40;
  std::map<std::string, Lines> files_by_kind;
  std::map<std::string, std::uint64_t> unknown_by_kind;
  for (const AuditedInput& input : audit.inputs) {
    files_by_kind[input.kind].push_back(file_name_of(input.path));
    unknown_by_kind[input.kind] += input.passed_over;
  }
  Table table{.columns = {{"Read as"}, {"Files"}, {"Unknown lines", true}}};
  for (const auto& [kind, files] : files_by_kind)
    table.add_row({kind.empty() ? "nothing to check" : kind, fold_hosts(files, most_names),
                   std::to_string(unknown_by_kind[kind])});
  return table;
}

}  // namespace

Section describe_audit(const Result& result, const Audit& audit, const Detail& detail) {
  Lines counts;
  for (const auto& [noun, number] : audit.counts) {
    if (number != 0) counts.push_back(fmt::format("{} {}", noun, number));
  }
  Block block{
      .fields = {{"Read", {counted(audit.inputs.size(), "file") + (counts.empty() ? "" : ": " + join(counts))}}}};
  std::uint64_t unknown = 0;
  for (const AuditedInput& input : audit.inputs) unknown += input.passed_over;
  if (unknown != 0)
    block.fields.push_back(
        {"Unknown", {fmt::format("{} {}, skipped", unknown, unknown == 1 ? "line or table" : "lines or tables")}});
  std::string profile = result.profile.value_or("");
  if (!detail.extended) profile = file_name_of(profile);
  block.fields.push_back(
      {"Profile", {profile.empty() ? "none, so the most common value of each setting is taken as correct" : profile}});
  block.fields.push_back({"Checked", {list_or_nothing(audit.checked)}});
  if (detail.extended) block.table = audited_files(audit);
  return {"audit", "Audit", {block}};
}

}  // namespace fabricgate::report
