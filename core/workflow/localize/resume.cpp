#include "workflow/localize/resume.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/install.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow {

std::map<std::string, std::string> flags_to_resume(const Localization& earlier,
                                                   const std::function<bool(const std::string& flag)>& is_given) {
  std::map<std::string, std::string> flags = inherited_flags(earlier);
  std::erase_if(flags, [&](const auto& flag) { return is_given(flag.first); });
  if (is_given("baseline") || is_given("recipe")) flags.erase("min-busbw");
  if (is_given("engine")) flags.erase("check");
  if (!environment_value("AICR_NCCL_FABRIC").empty()) flags.erase("fabric");
  return flags;
}

void inherit_algorithm(const Localization& earlier, Settings& settings) {
  const Method method = method_to_repeat(earlier).value_or(Method());
  // inherited_flags rounds the floor to nine decimals.
  const bool same_floor =
      method.floor_gbs && settings.min_busbw && std::abs(*method.floor_gbs - *settings.min_busbw) < 1e-9;
  if (same_floor && method.algorithm) settings.env.try_emplace("NCCL_ALGO", *method.algorithm);
}

Retest plan_retest(const Localization& earlier, const std::string& earlier_path,
                   const std::vector<std::string>& logins) {
  std::map<std::string, std::string> login_of;
  std::vector<std::string> reachable;
  for (const std::string& login : logins) login_of[reachable.emplace_back(login.substr(login.find('@') + 1))] = login;
  Retest retest{.nodes = nodes_to_retest(earlier, reachable)};
  if (retest.nodes.empty()) {
    refuse_option("from", "nothing in " + earlier_path + " is faulty or undecided" +
                              (logins.empty() ? "" : " among the nodes given"));
  }
  for (const std::string& node : retest.nodes) retest.logins.push_back(logins.empty() ? node : login_of.at(node));
  return retest;
}

}  // namespace fabricgate::workflow
