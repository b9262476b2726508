#pragma once

#include "judge/baseline/baseline.hpp"
#include "judge/diagnosis/diagnosis.hpp"
#include "model/requirements.hpp"

namespace fabricgate::judge {

// Judges a run, whether it is live or read from saved logs: gives the verdict, diagnoses a failure, and compares the
// run with a baseline.
class Judge {
 public:
  // `data_folder` holds diagnoses.yaml.
  Judge(const config::Registry& registry, References references, const std::string& data_folder);

  const References& references() const { return references_; }
  // The patterns that the log reader must look for: the plugins' banners and the catalogue's known lines.
  const PatternSet& watched() const { return watched_; }

  // Whether the finding is an error that broke its run, and not one that a hang would also bring, such as a time-out.
  bool is_cause(const Finding& finding) const;

  // `setup` adds hardware details that the logs do not show.
  Judgement examine(const Run& run, Criteria criteria, const std::optional<BaselineMatch>& baseline,
                    const std::map<std::string, std::string>& setup = {}) const;

 private:
  const config::Registry& registry_;
  References references_;
  Catalogue catalogue_;
  PatternSet watched_;
};

}  // namespace fabricgate::judge
