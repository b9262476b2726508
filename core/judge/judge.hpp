#pragma once

#include "judge/baseline/baseline.hpp"
#include "judge/diagnosis/diagnosis.hpp"
#include "model/requirements.hpp"

namespace fabricgate::judge {

// The one judge, for live runs and saved logs alike: verdict, diagnosis and comparison with a baseline.
class Judge {
 public:
  // `data_folder` holds diagnoses.yaml.
  Judge(const config::Registry& registry, References references, const std::string& data_folder);

  const References& references() const { return references_; }
  const PatternSet& watched() const { return watched_; }

  // `setup` is what is known of the hardware beyond the logs.
  Judgement examine(const Run& run, Criteria criteria, const BaselineCheck* baseline,
                    const std::map<std::string, std::string>& setup = {}) const;

 private:
  const config::Registry& registry_;
  References references_;
  Catalogue catalogue_;
  PatternSet watched_;
};

}  // namespace fabricgate::judge
