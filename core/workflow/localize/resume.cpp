#include "workflow/localize/resume.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/install.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow {

namespace {

// The check that a retest repeats. Null if the earlier search recorded none, or one that this release does not know.
const Check* check_to_repeat(const Localization& earlier) {
  return find_check(method_to_repeat(earlier).value_or(Method()).check);
}

}  // namespace

void require_same_collective(const Localization& earlier, const std::string& earlier_path,
                             const std::vector<Collective>& asked, bool cross_rail) {
  const Check* check = check_to_repeat(earlier);
  if (check == nullptr) return;
  const bool crossed = method_to_repeat(earlier)->cross_rail;
  const auto is_same = [&](Collective collective) { return collective == check->collective; };
  if (std::ranges::all_of(asked, is_same) && (crossed || !cross_rail)) return;
  throw Error("input.option"_id,
              earlier_path + " is from a search that ran " + check->name + (crossed ? " with" : " without") +
                  " --cross-rail, and --from can only repeat the same collective",
              "Leave out --collective, --check and --cross-rail, or start a new search without --from.");
}

std::map<std::string, std::string> flags_to_resume(const Localization& earlier,
                                                   const std::function<bool(const std::string& flag)>& is_given) {
  std::map<std::string, std::string> flags = inherited_flags(earlier);
  std::erase_if(flags, [&](const auto& flag) { return is_given(flag.first); });
  if (is_given("baseline") || is_given("recipe")) flags.erase("min-busbw");
  if (is_given("engine") || is_given("check")) flags.erase("lanes");
  // Another engine has another check, of the same collective.
  const Check* check = check_to_repeat(earlier);
  if (is_given("engine") && flags.erase("check") != 0 && check != nullptr && !is_given("collective"))
    flags["collective"] = name_of(check->collective);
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
