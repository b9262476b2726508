#include "plan/inherited_env.hpp"

#include <unistd.h>

#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::plan {

Env inherited_settings(const NodeFacts& facts) {
  Env env = site_env(facts);
  if (facts.process) env.insert(facts.process->env.begin(), facts.process->env.end());
  return env;
}

ScriptEnv script_env(const NodeFacts& facts, const Description& fabric) {
  const auto found = facts.scripts.find(fabric.name);
  return found == facts.scripts.end() ? ScriptEnv() : found->second;
}

Env inherited_env(const NodeFacts& facts, const Description& fabric) {
  if (facts.process) return facts.process->env;
  Env env;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const auto fits = [&](const std::string& pattern) { return matches(pattern, name); };
    if (name.size() < text.size() && std::ranges::any_of(fabric.probes.env, fits))
      env[name] = text.substr(name.size() + 1);
  }
  return env;
}

}  // namespace fabricgate::plan
