// The place to sign an acceptance. It repeats the decision, because it may be printed on a page of its own.
#include "report/html/parts.hpp"

namespace fabricgate::report::html {

Html signatures(const ResultDescription& description) {
  if (description.kind != ResultKind::acceptance || description.outcome == "plan") return {};
  Html parties;
  for (const char* party : {"For the customer", "For the supplier"}) {
    parties += markup("<div><b>{}</b><p>Name and role</p><p>Date</p><p class='tall'>Signature</p></div>", {party});
  }
  std::vector<Field> facts{{"Cluster", {description.subject}, FieldStyle::key},
                           {"Decision", {description.outcome + ": " + description.headline}, FieldStyle::key}};
  for (const Block& block : description.summary) {
    if (block.kind == BlockKind::key_facts) facts.push_back(block.fields.front());  // the date
  }
  facts.insert(facts.end(), description.notices.begin(), description.notices.end());
  return markup("{}<p>We have read this report, including what was not tested.</p><div class='parties'>{}</div>\n",
                {field_list(facts), parties});
}

}  // namespace fabricgate::report::html
