// Starts an attempt: the first, one that resumes an interrupted run, or a retest after a repair.
#pragma once

#include "plan/request.hpp"
#include "workflow/accept/ledger.hpp"

namespace fabricgate::workflow::accept {

// The result that --from names.
struct Earlier {
  std::string path;
  Document document;

  const Acceptance& acceptance() const { return *document.acceptance; }
  std::vector<std::string> nodes() const;
};

// Throws Error "input.result" if the file is not the result of an acceptance that ran.
Earlier read_earlier(const std::string& path);

// What the user has stated that a cluster must meet, and how it is measured, by label.
std::map<std::string, std::string> criteria_of(const plan::Request& request,
                                               const std::map<std::string, std::string>& flags,
                                               std::optional<double> soak_seconds);

// These throw Error "input.option", and say what differs from the earlier result. A soak may be added or made longer.
void require_same_criteria(const Earlier& earlier, const std::map<std::string, std::string>& criteria,
                           std::optional<double> soak_seconds);
void require_same_nodes(const Earlier& earlier, const std::vector<std::string>& nodes);
void require_same_method(const Earlier& earlier, const Method& method);

// What the next attempt must do to clear the faults of the earlier ones.
RetestTerms terms_after(const Earlier& earlier);

// A complete earlier run is retested from the start, and keeps only its history. An incomplete one is resumed.
Ledger open_ledger(const std::optional<Earlier>& earlier);

}  // namespace fabricgate::workflow::accept
