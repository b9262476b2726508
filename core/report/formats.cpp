#include "report/formats.hpp"

#include "report/text/localization.hpp"
#include "report/text/sweep.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {

std::string render_text(const Document& document, const Palette& palette) {
  if (document.localization) return text_localization({document.result, *document.localization}, palette);
  if (document.sweep) return text_sweep(document.result, *document.sweep, palette);
  if (document.audit) return text_audit(document.result, *document.audit, palette);
  std::string text = text_report(document.result, palette);
  if (!document.pairs.empty()) text += "\nGPU, NIC and the path between them:\n";
  for (const DevicePair& pair : document.pairs)
    text += "  " + printable(pair.gpu + "  " + pair.nic + "  " + pair.path.value_or("unknown")) + "\n";
  return text;
}

std::string render(const Document& document, const std::string& format, const Palette& palette) {
  static const std::map<std::string, std::string (*)(const Document&)> renderers{
      {"junit", render_junit}, {"ctrf", render_ctrf},         {"prometheus", render_prometheus},
      {"csv", render_csv},     {"markdown", render_markdown}, {"html", render_html}};
  if (format == "text") return render_text(document, palette);
  return format == "json" ? document.json : renderers.at(format)(document);
}

}  // namespace fabricgate::report
