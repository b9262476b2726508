#include "base/error.hpp"
#include "model/stored/document.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow {

Localization read_localization(const std::string& path) {
  const Document document = read_saved_result(path);
  if (document.localization && !document.localization->dry_run) return *document.localization;
  throw Error("input.result"_id, path + " holds no search result from `fabricgate localize`");
}

}  // namespace fabricgate::workflow
