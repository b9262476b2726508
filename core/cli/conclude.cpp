#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/session.hpp"
#include "fabricgate/text.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::cli {

namespace {

bool is_refusal(const std::string& path) {
  std::string start(256, '\0');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  return contains(start, R"("verdict": "error")") && contains(start, R"("checks": [],)");
}

}  // namespace

void retire_result(const std::string& out) {
  const std::string path = out + "/result.json";
  std::error_code error;
  if (!std::filesystem::exists(path, error)) return;
  // A refusal measured nothing, so a second typo must not let it push out the last real result.
  if (!is_refusal(path) || !std::filesystem::remove(path, error)) rename_file(path, out + "/result.previous.json");
}

Reply conclude(const Invocation& invocation, Result result) {
  invocation.sign(result);
  try {
    if (const auto out = invocation.arguments.text("out")) {
      make_folder(*out);
      replace_file(*out + "/result.json", report::json_report(result));
    }
  } catch (const Error& error) {
    // The measurement is still worth printing.
    end_with_error(result, error);
  }
  return {invocation.json ? report::json_report(result) : report::text_report(result, invocation.palette),
          result.verdict};
}

}  // namespace fabricgate::cli
