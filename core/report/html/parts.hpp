// The parts of the HTML report. Each is empty if the result has nothing for it.
#pragma once

#include "report/description/description.hpp"
#include "report/html/markup.hpp"

namespace fabricgate::report::html {

Html blocks(const std::vector<Block>& all);
Html field_list(const std::vector<Field>& fields);

Html findings(const std::vector<FoldedFinding>& entries);
// One line for each of the most severe finding ids, linked to findings(). It skips a line that repeats the headline.
Html reasons(const ResultDescription& description);

// The place to sign an acceptance.
Html signatures(const ResultDescription& description);

// The drawings, which only HTML has.
Html busbw_chart(const CheckResult& check);
Html scale_chart(const std::vector<ScaleCurve>& curves);
Html pair_maps(const Localization& search);
Html heat_maps(const Document& document);
Html path_matrices(const Document& document);

}  // namespace fabricgate::report::html
