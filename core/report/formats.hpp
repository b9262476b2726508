// One function for each output format. Each needs nothing but the document.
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

// True if the text is a listing that may be piped to another program. It then holds no findings, and the caller prints
// them on standard error with text_findings().
bool is_listing(const Document& document);

// Renders the document in `format`, which must be one of format_names().
std::string render(const Document& document, const std::string& format, const Palette& palette);

}  // namespace fabricgate::report
