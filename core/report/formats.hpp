// One function for each format, each of a document alone.
#pragma once

#include "model/stored/document.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

std::string render_text(const Document& document, const Palette& palette);
std::string render_junit(const Document& document);
std::string render_ctrf(const Document& document);
std::string render_prometheus(const Document& document);
std::string render_csv(const Document& document);
std::string render_markdown(const Document& document);
std::string render_html(const Document& document);

// `format` is one of format_names().
std::string render(const Document& document, const std::string& format, const Palette& palette);

}  // namespace fabricgate::report
