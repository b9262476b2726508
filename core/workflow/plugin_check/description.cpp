#include <set>

#include "config/recipe/recipe.hpp"
#include "fabricgate/text.hpp"
#include "workflow/plugin_check/tests.hpp"

namespace fabricgate::workflow::conformance {
namespace {

// The catalogue drops a pattern that has no such stretch.
constexpr std::size_t shortest_stretch = 4;

std::string quote(const std::string& text) {
  return "\"" + text + "\"";
}

bool is_word(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [marks](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || has(marks, letter);
  });
}

// As in "vendor.com/device".
bool is_qualified(const std::string& name) {
  const std::size_t slash = name.find('/');
  return slash != std::string::npos && config::is_dns_name(name.substr(0, slash)) &&
         is_word(lower(name.substr(slash + 1)), "-_.");
}

class Review {
 public:
  explicit Review(Test& test) : test_(test) {}

  void require(bool holds, const std::string& field, const std::string& fault) const {
    if (!holds) test_.fail("description", "`" + field + "` " + fault, "Correct what `describe` returns.");
  }

  void patterns(const std::string& field, const std::vector<std::string>& all) const {
    for (const std::string& pattern : all)
      require(!split(pattern, "*").empty(), field, "has the pattern " + quote(pattern) + ", which fits any text");
  }

  void env(const std::string& field, const Env& all) const {
    for (const auto& [name, value] : all)
      require(config::is_variable_name(name), field, "has " + quote(name) + ", which is no name for a variable");
  }

  void resource(const Resource& one) const {
    const std::string has_it = "has " + quote(one.name) + ", ";
    if (one.kind == ResourceKind::extended) require(is_qualified(one.name), "resources", has_it + "not DOMAIN/NAME");
    if (one.kind == ResourceKind::claim)
      require(config::is_dns_name(one.name), "resources", has_it + "no DeviceClass's name");
    if (one.kind == ResourceKind::domain)
      require(config::is_dns_label(one.name), "resources", has_it + "no name for a claim");
    require(one.default_count >= 1, "resources", has_it + "whose `default_count` is below 1");
    for (const Resource& alternative : one.alternatives) resource(alternative);
  }

  void diagnosis(const Diagnosis& one) {
    const std::string has_it = "has " + quote(one.id) + ", ";
    require(is_word(one.id, "-.") && split(one.id, ".").size() > 1, "diagnoses", has_it + "no id like acme.link-down");
    once("diagnoses", one.id);
    const auto specific = [](const std::string& pattern) {
      return std::ranges::any_of(split(pattern, "*"), [](const auto& part) { return part.size() >= shortest_stretch; });
    };
    require(!one.patterns.empty() && std::ranges::all_of(one.patterns, specific), "diagnoses",
            has_it + "which needs patterns, each with four plain characters in a row");
    patterns("diagnoses.explains", one.explains);
    if (one.role == Role::harmless || one.role == Role::success) return;
    require(one.role != Role::explanation || !one.explains.empty(), "diagnoses", has_it + "which needs `explains`");
    require(!one.symptom.empty() && !one.cause.empty() && !one.remedy.empty(), "diagnoses",
            has_it + "which needs a `symptom`, a `cause` and a `remedy`");
  }

  void parameter(const Parameter& one) {
    const std::string has_it = "has " + quote(one.name) + ", ";
    // A recipe may spell it in either case, and with a dash or an underscore.
    std::string plain = lower(one.name);
    std::ranges::replace(plain, '_', '-');
    require(is_word(plain, "-."), "parameters", has_it + "which must be letters, digits, dashes and underscores");
    once("parameters", plain);
    require((one.kind == ParameterKind::word) != one.words.empty(), "parameters",
            has_it + "which must have `words` if its kind is word, and only then");
    require(one.least <= one.most, "parameters", has_it + "whose `least` is above its `most`");
  }

  void probes(const Probes& all) {
    for (const std::string& file : all.files)
      require(file.starts_with('/'), "probes.files", "has " + quote(file) + ", which is no absolute path");
    for (const NodeCommand& command : all.commands) {
      require(!command.name.empty() && !command.arguments.empty(), "probes.commands",
              "has " + quote(command.name) + ", which needs a `name` and `arguments`");
    }
    patterns("probes.env", all.env);
  }

  void carrier(const Carrier& one) const {
    require(!trim(one.network).empty(), "carriers", "has one with no `network`");
    require(one.link_layer.empty() || matches(one.link_layer, "RoCE") || matches(one.link_layer, "IB"), "carriers",
            "has the `link_layer` " + quote(one.link_layer) + ", which is neither RoCE nor IB");
  }

 private:
  void once(const std::string& field, const std::string& name) {
    require(seen_.emplace(field, name).second, field, "has " + quote(name) + " twice");
  }

  Test& test_;
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace

void test_description(const Description& description, Test& test) {
  Review review(test);
  review.patterns("expected_banners", description.expected_banners);
  review.patterns("forbidden_banners", description.forbidden_banners);
  review.patterns("unset_env", description.unset_env);
  review.env("env", description.env);
  review.env("pin_env", description.pin_env);
  for (const auto& [architecture, env] : description.image.env) review.env("image.env." + architecture, env);
  for (const Resource& resource : description.resources) review.resource(resource);
  for (const Carrier& carrier : description.carriers) review.carrier(carrier);
  for (const Diagnosis& diagnosis : description.diagnoses) review.diagnosis(diagnosis);
  for (const Parameter& parameter : description.parameters) review.parameter(parameter);
  for (const Counter& counter : description.counters) {
    review.patterns("counters.name", {counter.name});
    review.require(counter.bytes >= 1, "counters", "has " + quote(counter.name) + ", whose `bytes` is below 1");
  }
  review.probes(description.probes);
}

}  // namespace fabricgate::workflow::conformance
