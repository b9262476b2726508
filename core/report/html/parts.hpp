// The parts of the HTML report. Each is empty where the result has nothing for it.
#pragma once

#include "model/stored/document.hpp"
#include "report/html/markup.hpp"

namespace fabricgate::report::html {

// One line for each of the gravest kinds of finding, less one that only repeats the headline.
Html reasons(const Result& result, const std::string& headline);
Html findings(const Result& result);
Html quotes(const std::vector<Quote>& evidence, std::size_t most);

// The indices of the checks, the worst first.
std::vector<std::size_t> worst_first(const Result& result);
// Its name, with its number if there are several.
std::string check_title(const Result& result, std::size_t index);
Html checks(const Document& document);
Html busbw_chart(const CheckResult& check);

Html heat_maps(const Document& document);
Html path_matrices(const Document& document);
Html nic_settings(const std::vector<NicSettings>& nics);
Html sweep_comparison(const SweepResult& sweep);
Html audit_summary(const Result& result, const Audit& audit);

std::string search_headline(const Localization& search);
Html search_outcome(const Localization& search);

}  // namespace fabricgate::report::html
