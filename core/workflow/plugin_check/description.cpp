#include <set>

#include "config/recipe/recipe.hpp"
#include "fabricgate/text.hpp"
#include "workflow/plugin_check/tests.hpp"

namespace fabricgate::workflow::conformance {
namespace {

// The diagnosis catalogue ignores a pattern unless it has this many literal characters in a row.
constexpr std::size_t min_literal_length = 4;

std::string quote(const std::string& text) {
  return "\"" + text + "\"";
}

bool is_word(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [marks](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || has(marks, letter);
  });
}

// Whether the name has the form "vendor.com/device".
bool is_qualified(const std::string& name) {
  const std::size_t slash = name.find('/');
  return slash != std::string::npos && config::is_dns_name(name.substr(0, slash)) &&
         is_word(lower(name.substr(slash + 1)), "-_.");
}

class DescriptionChecker {
 public:
  // `kind` is that of the findings.
  DescriptionChecker(PluginTest& test, std::string kind) : test_(test), kind_(std::move(kind)) {}

  void require(bool holds, const std::string& field, const std::string& fault) const {
    if (!holds) test_.fail(kind_, "`" + field + "` " + fault);
  }

  void patterns(const std::string& field, const std::vector<std::string>& all) const {
    for (const std::string& pattern : all)
      require(!split(pattern, "*").empty(), field, "has the pattern " + quote(pattern) + ", which matches any text");
  }

  void env(const std::string& field, const Env& all) const {
    for (const auto& [name, value] : all)
      require(config::is_variable_name(name), field, "has " + quote(name) + ", which is not a valid variable name");
  }

  void path(const std::string& field, const std::string& text) const {
    require(text.starts_with('/'), field, "has " + quote(text) + ", which is not an absolute path");
  }

  void mounts(const std::string& field, const std::vector<PodMount>& all) const {
    for (const PodMount& one : all) {
      path(field + ".path", one.path);
      path(field + ".mount", one.mount);
    }
  }

  void sidecar(const PodSidecar& one) {
    require(config::is_dns_label(one.name), "sidecars",
            "has " + quote(one.name) + ", which is not a valid container name");
    require(one.ready_seconds >= 1, "sidecars", "has " + quote(one.name) + ", whose `ready_seconds` is below 1");
    once("sidecars", one.name);
    env("sidecars.env", one.env);
    mounts("sidecars.mounts", one.mounts);
  }

  void resource(const Resource& one) const {
    const std::string entry = "has " + quote(one.name) + ", ";
    if (one.kind == ResourceKind::extended)
      require(is_qualified(one.name), "resources", entry + "which is not of the form DOMAIN/NAME");
    if (one.kind == ResourceKind::claim)
      require(config::is_dns_name(one.name), "resources", entry + "which is not a valid DeviceClass name");
    if (one.kind == ResourceKind::domain)
      require(config::is_dns_label(one.name), "resources", entry + "which is not a valid claim name");
    require(one.default_count >= 1, "resources", entry + "whose `default_count` is below 1");
    for (const Resource& alternative : one.alternatives) resource(alternative);
  }

  void diagnosis(const Diagnosis& one) {
    const std::string entry = "has " + quote(one.id) + ", ";
    require(is_word(one.id, "-.") && split(one.id, ".").size() > 1, "diagnoses",
            entry + "which is not an id of the form acme.link-down");
    once("diagnoses", one.id);
    const auto specific = [](const std::string& pattern) {
      return std::ranges::any_of(split(pattern, "*"),
                                 [](const auto& part) { return part.size() >= min_literal_length; });
    };
    const auto all_specific = [&](const auto& list) { return std::ranges::all_of(list, specific); };
    require(!one.patterns.empty() && all_specific(one.patterns) && all_specific(one.needs) && all_specific(one.unless),
            "diagnoses", entry + "which needs patterns, each with four plain characters (no `*`) in a row");
    patterns("diagnoses.explains", one.explains);
    if (one.role == Role::harmless || one.role == Role::success) return;
    require(one.role != Role::explanation || !one.explains.empty(), "diagnoses", entry + "which needs `explains`");
    require(!one.symptom.empty() && !one.remedy.empty(), "diagnoses", entry + "which needs a `symptom` and a `remedy`");
  }

  void parameter(const Parameter& one) {
    const std::string entry = "has " + quote(one.name) + ", ";
    // A recipe may spell a parameter's name in upper or lower case, and with a dash or an underscore.
    std::string plain = lower(one.name);
    std::ranges::replace(plain, '_', '-');
    require(is_word(plain, "-."), "parameters", entry + "which must be letters, digits, dashes and underscores");
    once("parameters", plain);
    require((one.kind == ParameterKind::word) != one.words.empty(), "parameters",
            entry + "which must have `words` if its kind is `word`, and must not otherwise");
    require(one.least <= one.most, "parameters", entry + "whose `least` is above its `most`");
  }

  void probes(const Probes& all) {
    for (const std::string& file : all.files) path("probes.files", file);
    for (const NodeCommand& command : all.commands) {
      require(!command.name.empty() && !command.arguments.empty(), "probes.commands",
              "has " + quote(command.name) + ", which needs a `name` and `arguments`");
    }
    patterns("probes.env", all.env);
  }

  void carrier(const Carrier& one) const {
    require(!trim(one.network).empty(), "carriers", "has an entry with no `network`");
    require(one.link_layer.empty() || matches(one.link_layer, "RoCE") || matches(one.link_layer, "IB"), "carriers",
            "has the `link_layer` " + quote(one.link_layer) + ", which is neither RoCE nor IB");
  }

 private:
  void once(const std::string& field, const std::string& name) {
    require(seen_.emplace(field, name).second, field, "has " + quote(name) + " twice");
  }

  PluginTest& test_;
  std::string kind_;
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace

void test_description(const Description& description, PluginTest& test) {
  DescriptionChecker check(test, "description");
  check.patterns("expected_banners", description.expected_banners);
  check.patterns("forbidden_banners", description.forbidden_banners);
  check.patterns("unset_env", description.unset_env);
  check.env("env", description.env);
  check.env("pin_env", description.pin_env);
  for (const auto& [architecture, env] : description.image.env) check.env("image.env." + architecture, env);
  for (const Resource& resource : description.resources) check.resource(resource);
  for (const Carrier& carrier : description.carriers) check.carrier(carrier);
  for (const Diagnosis& diagnosis : description.diagnoses) check.diagnosis(diagnosis);
  for (const Parameter& parameter : description.parameters) check.parameter(parameter);
  for (const Counter& counter : description.counters) {
    check.patterns("counters.name", {counter.name});
    check.require(counter.bytes >= 1, "counters", "has " + quote(counter.name) + ", whose `bytes` is below 1");
  }
  check.probes(description.probes);
  check.patterns("fixed_env", description.fixed_env);
  check.require(description.refines != description.name, "refines", "names the plugin itself");
  for (const EnvScript& script : description.env_scripts) {
    check.path("env_scripts", script.path);
    check.env("env_scripts.env", script.env);
  }
  for (const FabricFeature& feature : description.features) {
    const auto flag = std::ranges::find(description.parameters, feature.parameter, &Parameter::name);
    check.require(flag != description.parameters.end() && flag->kind == ParameterKind::flag, "features",
                  "has " + quote(feature.name) + ", whose `parameter` is not a flag in `parameters`");
    check.env("features.env", feature.env);
    check.patterns("features.lines", feature.lines);
  }
  if (description.gpus)
    check.require(is_qualified(description.gpus->resource), "gpus.resource", "is not of the form DOMAIN/NAME");
}

void test_pod_additions(const config::Plugin& plugin, PluginTest& test) {
  if (plugin.pod_additions({.gpus = 8}).found == true)
    test.fail("matches-empty-node", "pod_additions finds the fabric on a node with no labels and no resources");
  const PodAdditions additions = plugin.pod_additions({.rendered = true, .requested = true, .gpus = 8});
  DescriptionChecker check(test, "workload");
  for (const Resource& resource : additions.resources) check.resource(resource);
  for (const PodSidecar& sidecar : additions.sidecars) check.sidecar(sidecar);
  for (const auto& [key, value] : additions.annotations)
    check.require(config::is_label_key(key), "annotations", "has " + quote(key) + ", which is not a valid key");
  check.mounts("mounts", additions.mounts);
  check.env("env", additions.env);
}

}  // namespace fabricgate::workflow::conformance
