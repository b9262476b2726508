#include <filesystem>

#include "base/error.hpp"
#include "model/stored/versioned.hpp"
#include "report/text/localization.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow {
namespace {

struct StoredSearch {
  std::string schema = Result().schema;
  std::optional<Localization> localization;
  FABRICGATE_FIELDS(schema, localization)
};

}  // namespace

std::string json_localization(const Conclusion& conclusion) {
  Json document = to_json(conclusion.result);
  document["localization"] = to_json(conclusion.localization);
  return dump(document, 2) + "\n";
}

Localization read_localization(const std::string& path) {
  std::error_code error;
  const auto stored =
      read_document<StoredSearch>(std::filesystem::is_directory(path, error) ? path + "/result.json" : path, "result");
  if (stored.localization && !stored.localization->dry_run) return *stored.localization;
  throw Error("input.result"_id, path + " holds no search");
}

}  // namespace fabricgate::workflow
