// The parts of the HTML report. Each is empty if the result has nothing for it.
#pragma once

#include "report/description/description.hpp"
#include "report/html/markup.hpp"

namespace fabricgate::report::html {

Html blocks(const Section& section);
Html field_list(const std::vector<Field>& fields);

Html findings(const std::vector<FoldedFinding>& entries);
// One line for each of the most severe finding ids, linked to findings(). It skips a line that repeats the headline.
Html reasons(const ResultDescription& description);

// The drawings, which only HTML has.
Html busbw_chart(const CheckResult& check);
Html heat_maps(const Document& document);
Html path_matrices(const Document& document);

}  // namespace fabricgate::report::html
