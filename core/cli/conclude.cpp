#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/session.hpp"
#include "report/json_report.hpp"
#include "report/text_report.hpp"

namespace fabricgate {

void retire_result(const std::string& out) {
  if (std::error_code error; std::filesystem::exists(out + "/result.json", error))
    rename_file(out + "/result.json", out + "/result.previous.json");
}

Reply conclude(const Invocation& invocation, Result result) {
  invocation.sign(result);
  try {
    if (const auto out = invocation.arguments.text("out")) {
      make_folder(*out);
      replace_file(*out + "/result.json", json_report(result));
    }
  } catch (const Error& error) {
    // The measurement is still worth printing.
    end_with_error(result, error);
  }
  return {invocation.json ? json_report(result) : text_report(result, invocation.palette), result.verdict};
}

}  // namespace fabricgate
