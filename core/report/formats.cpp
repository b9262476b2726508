#include "report/formats.hpp"

namespace fabricgate::report {

bool is_listing(const Document& document) {
  return document.plugin_list || document.plugin || document.explanations || document.workload;
}

std::string render(const Document& document, const std::string& format, const Palette& palette) {
  static const std::map<std::string, std::string (*)(const Document&)> renderers{
      {"junit", render_junit}, {"ctrf", render_ctrf},         {"prometheus", render_prometheus},
      {"csv", render_csv},     {"markdown", render_markdown}, {"html", render_html}};
  if (format == "text") return render_text(document, palette);
  return format == "json" ? document.json : renderers.at(format)(document);
}

}  // namespace fabricgate::report
