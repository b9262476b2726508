#include <unistd.h>

#include <cmath>

#include "base/install.hpp"
#include "base/secrets.hpp"
#include "base/utc.hpp"
#include "cli/command.hpp"
#include "config/findings/catalogue.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/redaction.hpp"

namespace fabricgate::cli {

Provenance provenance_of(const std::vector<std::string>& words) {
  Provenance provenance{.version = version(), .command = {"fabricgate"}, .host = host_name()};
  std::ranges::copy(words, std::back_inserter(provenance.command));
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const bool affects_run = name == "AICR_NCCL_FABRIC" || name == "FABRICGATE_PLUGIN_PATH" ||
                             name == "FABRICGATE_PLATFORMS" || name.starts_with("NCCL_") || name.starts_with("FI_");
    if (affects_run && !names_a_secret(text)) provenance.env[name] = environment_value(name.c_str());
  }
  provenance.started = utc_now();
  return provenance;
}

void Invocation::finalise(Document& document) const {
  Result& result = document.result;
  result.add(registry.warnings);
  config::Remedies(registry).fill_in(result.findings);
  result.provenance = provenance;
  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - began;
  result.provenance->seconds = std::round(spent.count()) / 1000;
  redact(document);
}

}  // namespace fabricgate::cli
