// All that a command outputs: the result, and the section that the command adds to it. Every output format is
// rendered from a stored document, so `report` prints what the command printed.
#pragma once

#include "fabricgate/audit.hpp"
#include "model/acceptance.hpp"
#include "model/baseline.hpp"
#include "model/hang.hpp"
#include "model/inventory.hpp"
#include "model/link_health.hpp"
#include "model/listings.hpp"
#include "model/localization.hpp"
#include "model/plugin_report.hpp"
#include "model/readiness.hpp"
#include "model/result.hpp"
#include "model/sweep.hpp"
#include "model/topology_summary.hpp"

namespace fabricgate::inline model {

// The output of `baseline capture`.
struct CapturedBaseline {
  Baseline baseline = Baseline();  // Document::result explains the initializer
  std::string baseline_file;       // empty in a result that predates the field
  FABRICGATE_FIELDS(baseline, baseline_file)
};

// At most one section is set, except that `acceptance` comes with a `localization`, `preflight` sets both
// `readiness` and `link_health`, and `analyze` may set both `localization` and `hang`.
struct Document {
  // Keep the initializer. Without it, GCC 12 frees the schema string twice if a later member's initializer throws.
  Result result = Result();
  std::optional<Localization> localization;
  std::optional<SweepResult> sweep;
  std::optional<Audit> audit;
  std::optional<Inventory> inventory;
  std::optional<Readiness> readiness;
  std::optional<TopologySummary> topology;
  std::optional<CapturedBaseline> baseline;
  std::optional<std::vector<PluginReport>> plugin_reports;
  std::optional<std::vector<PluginDeclaration>> plugin_list;
  std::optional<PluginDeclaration> plugin;
  std::optional<Explanations> explanations;
  std::optional<RenderedWorkload> workload;
  std::optional<Acceptance> acceptance;
  std::optional<LinkHealth> link_health;
  std::optional<Hang> hang;
  std::string json;  // set by parse_document: the whole text, with any keys that this release does not know
};

// Returns the document as JSON text.
std::string document_text(const Document& document);
// The same on one line.
std::string document_line(const Document& document);
// Throws Error "input.result", naming `source`, if the text has another format or is from a newer version.
Document parse_document(const std::string& text, const std::string& source);
// Like parse_document, but reads a file, the result.json of an --out folder, or standard input for "-".
Document read_saved_result(const std::string& path);
// The file that read_saved_result reads.
std::string result_file(const std::string& path);

// Returns the plugin's declaration as JSON text, exactly as it appears in a document.
std::string declaration_text(const PluginDeclaration& plugin);

}  // namespace fabricgate::inline model
