// `localize --from`: repeats an earlier search's method on the nodes that it did not clear.
#pragma once

#include <functional>
#include <set>

#include "model/localization.hpp"
#include "model/settings.hpp"

namespace fabricgate::workflow {

// A result lists the nodes of both searches together, so both must run the same collective. `asked` and `cross_rail`
// are what the user's flags now ask for. Throws Error "input.option" if they differ from the earlier search.
void require_same_collective(const Localization& earlier, const std::string& earlier_path,
                             const std::vector<Collective>& asked, bool cross_rail);

// The earlier search's flags and values, without those that the user has now given or replaced with another flag.
std::map<std::string, std::string> flags_to_resume(const Localization& earlier,
                                                   const std::function<bool(const std::string& flag)>& is_given);

// A floor is valid only for the NCCL algorithm that it was set for. So a retest that has the earlier search's floor
// also gets its algorithm, unless the user has set NCCL_ALGO.
void inherit_algorithm(const Localization& earlier, Settings& settings);

struct Retest {
  std::set<std::string> nodes;
  std::vector<std::string> logins;  // how the launcher reaches each of `nodes`, as in root@gpu01
};

// Chooses the nodes to retest. `logins` are the nodes that the user has now named, if any. Throws Error "input.option"
// if there is nothing to retest.
Retest plan_retest(const Localization& earlier, const std::string& earlier_path,
                   const std::vector<std::string>& logins);

}  // namespace fabricgate::workflow
