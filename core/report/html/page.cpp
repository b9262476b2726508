// The frame of the page: the verdict, the links and the order of the sections.
#include <utility>

#include "fabricgate/text.hpp"
#include "report/formats.hpp"
#include "report/html/parts.hpp"
#include "report/html/style.hpp"

namespace fabricgate::report {
namespace html {
namespace {

constexpr Detail html_detail{
    .extended = true, .sizes_of_one_check = 48, .sizes_of_several_checks = 48, .lines_of_evidence = 6};

// The sections of the page, and the links to them.
struct Contents {
  Html links;
  Html sections;

  void add(const std::string& id, const std::string& title, const Html& body) {
    if (body.empty()) return;
    links += markup("<a href='#{}'>{}</a>", {id, title});
    sections += markup("<section id='{}'><h2>{}</h2>\n{}</section>\n", {id, title, body});
  }
};

// The first screen. An acceptance gives its reasons in its summary, and any other result by its worst findings.
Html verdict(const ResultDescription& description) {
  Html notices;
  for (const Field& notice : description.notices)
    notices += markup("<p class='notice'><b>{}.</b> {}</p>\n", {notice.label, join(notice.lines, " ")});
  return markup("{}<div id='verdict' class='verdict {}'><h1>{}{}</h1>{}{}{}</div>\n{}",
                {notices, description.outcome, badge(description.outcome),
                 if_any(" <span class='subject'>{}</span>", description.subject),
                 if_any("<p class='headline'>{}</p>", description.headline), if_any("<p>{}</p>", description.meaning),
                 description.summary.empty() ? reasons(description) : Html(), blocks(description.summary)});
}

// The description of an acceptance places its own drawings.
void add_drawings(const Document& document, Contents& contents) {
  if (document.acceptance) return;
  contents.add("rails", "Nodes and rails", heat_maps(document));
  if (document.localization) contents.add("pairs", "Pairs of nodes", pair_maps(*document.localization));
  contents.add("paths", "GPU-to-NIC paths", path_matrices(document));
}

void add_sections(const Document& document, const ResultDescription& description, Contents& contents) {
  for (const Section& section : description.sections) contents.add(section.id, section.title, blocks(section.blocks));
  add_drawings(document, contents);
  Html pointers = field_list(description.pointers);
  if (!description.findings.empty())
    contents.add("findings", "Findings", findings(description.findings) += std::exchange(pointers, {}));
  contents.sections += pointers;
}

Html page(const Document& document) {
  const Result& result = document.result;
  const ResultDescription description = describe(document, html_detail);
  Contents contents;
  add_sections(document, description, contents);
  const Section reproduction = describe_reproduction(result);
  contents.add(reproduction.id, reproduction.title, blocks(reproduction.blocks));
  contents.add("sign", "Signatures", signatures(description));
  const std::string title = "fabricgate " + (result.provenance ? command_name(result) + " " : "") + "report";
  // The page embeds an icon, because a browser would otherwise request one from the server.
  return markup(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width,initial-scale=1">
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 8 8'%3E%3Cpath
 fill='%2356606c' d='M1 7V1h6v6H5V3H3v4z'/%3E%3C/svg%3E">
<title>{}{}: {}{}</title><style>{}{}</style></head><body>
<header><div class='masthead'><b>{}</b><span class='soft'>{}</span></div>
{}<nav>{}</nav></header><main>
{}</main></body></html>
)",
      {description.outcome, result.staged ? " (staged)" : "", if_any("{}, ", description.subject), title, markup(style),
       document.acceptance ? markup(acceptance_style) : Html(), title,
       result.provenance ? result.provenance->started : "", verdict(description), contents.links, contents.sections});
}

}  // namespace
}  // namespace html

std::string render_html(const Document& document) {
  return html::page(document).source();
}

}  // namespace fabricgate::report
