#include "workflow/runner/result_folder.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "model/stored/stored.hpp"
#include "report/formats.hpp"

namespace fabricgate::workflow {
namespace {

// Whether the file is the result of a command that stopped with an error before it measured anything.
bool is_refusal(const std::string& path) try {
  if (!is_result_file(path)) return false;
  const Result result = read_saved_result(path).result;
  return result.verdict == Verdict::error && result.checks.empty();
} catch (const Error&) {
  return false;
}

}  // namespace

void retire_result(const std::string& out) {
  const std::string path = out + "/result.json";
  std::error_code error;
  if (!std::filesystem::exists(path, error)) return;
  // If the earlier command stopped with an error before it measured anything, delete its result instead of keeping it.
  // Otherwise two mistyped commands in a row would overwrite the last real result.
  if (!is_refusal(path) || !std::filesystem::remove(path, error)) rename_file(path, out + "/result.previous.json");
}

void save_document(const std::string& out, const Document& document) {
  make_folder(out);
  if (document.sweep) replace_file(out + "/sweep.csv", report::render_csv(document));
  replace_file(out + "/result.json", document_text(document));
  if (!document.localization) return;
  std::string healthy;
  for (const std::string& node : document.localization->healthy) healthy += node + "\n";
  replace_file(out + "/healthy.txt", healthy);
}

}  // namespace fabricgate::workflow
