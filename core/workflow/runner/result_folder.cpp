#include "workflow/runner/result_folder.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "report/formats.hpp"

namespace fabricgate::workflow {

void save_document(const std::string& out, const Document& document) {
  const std::string healthy_file = out + "/healthy.txt";
  try {
    make_folder(out);
    if (document.sweep) replace_file(out + "/sweep.csv", report::render_csv(document));
    // The host file comes first, so that it never lists a node that result.json has stopped calling healthy.
    if (document.localization && document.result.verdict == Verdict::error) {
      unlink(healthy_file.c_str());
    } else if (document.localization) {
      std::string healthy;
      for (const std::string& node : document.localization->healthy) healthy += node + "\n";
      replace_file(healthy_file, healthy);
    }
    replace_file(out + "/result.json", document_text(document));
  } catch (const Error&) {
    if (document.localization) unlink(healthy_file.c_str());
    throw;
  }
}

}  // namespace fabricgate::workflow
