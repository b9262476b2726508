#include "config/request/choice.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

Choice choose(const Registry& registry, const std::string& name, const std::string& origin) {
  return lower(trim(name)) == "auto" ? Choice() : Choice{&registry.find(name, origin), origin};
}

bool applies(const Choice& choice, const Check& check) {
  if (choice.plugin == nullptr) return true;
  return check.plugin.empty() ? choice.plugin->description().class_ == check.fabric_class
                              : choice.plugin->name() == check.plugin;
}

}  // namespace

Choices::Choices(const Registry& registry, const std::optional<std::string>& flag, const std::string& variable,
                 const Recipe& recipe)
    : gpu_vendors(std::make_shared<GpuVendors>(registry.gpu_vendors())) {
  override_origin_ = flag ? "--fabric" : "AICR_NCCL_FABRIC";
  if (flag || !trim(variable).empty()) override_ = choose(registry, flag.value_or(variable), override_origin_);
  for (const auto& [check, name] : recipe.plugins) {
    const Choice& choice = by_check_[check] = choose(registry, name.value, name.origin);
    if (!applies(choice, *find_check(check))) {
      throw Error("input.recipe"_id,
                  name.origin + ": " + check + " needs a fabric of class " + find_check(check)->fabric_class +
                      ", and " + choice.plugin->name() + " is of class " + choice.plugin->description().class_,
                  "See `fabricgate plugins list`.");
    }
  }
  // AICR's criteria use "any" as their wildcard.
  if (recipe.fabric && lower(trim(recipe.fabric->value)) != "any") {
    criterion_ = choose(registry, recipe.fabric->value, recipe.fabric->origin);
  }
}

void Choices::settle(const Plugin& plugin, const std::string& origin) {
  settled_[plugin.description().class_] = {.plugin = &plugin, .origin = origin, .by_user = false};
}

void Choices::choose_gpu_vendor(const std::string& name, const std::string& origin) {
  GpuVendors vendors{.known = gpu_vendors->known, .chosen = lower(trim(name)), .origin = origin};
  if (vendors.usual().name != vendors.chosen) {
    std::vector<std::string> names(vendors.known.size());
    std::ranges::transform(vendors.known, names.begin(), &GpuVendor::name);
    throw Error("input.option"_id,
                "unknown GPU vendor \"" + name + "\" in " + origin + "; the known ones are " + join(names),
                "Name a known vendor, or give the folder of its plugin with --plugin-dir.");
  }
  gpu_vendors = std::make_shared<GpuVendors>(std::move(vendors));
}

Choice Choices::for_check(const Check& check) const {
  const Choice stated = stated_for(check);
  Choice choice =
      stated.plugin == nullptr && settled_.contains(check.fabric_class) ? settled_.at(check.fabric_class) : stated;
  choice.parameters = parameters;
  choice.requirements = requirements;
  choice.gpu_vendors = gpu_vendors;
  choice.engine = check.engine;
  choice.unrefined = unrefined;
  return choice;
}

Choice Choices::stated_for(const Check& check) const {
  return override_ && applies(*override_, check) ? *override_ : in_recipe_for(check);
}

Choice Choices::in_recipe_for(const Check& check) const {
  if (const auto found = by_check_.find(check.name); found != by_check_.end()) return found->second;
  // The recipe's fabric for a check also serves that check with another collective.
  for (const CollectiveTraits& traits : all_collectives()) {
    const Check* sibling = with_collective(check, traits.collective);
    if (sibling != nullptr && sibling->fabric_class == check.fabric_class && by_check_.contains(sibling->name))
      return by_check_.at(sibling->name);
  }
  return criterion_ && applies(*criterion_, check) ? *criterion_ : Choice();
}

Choice Choices::overall() const {
  return override_.value_or(criterion_.value_or(Choice()));
}

std::vector<Finding> Choices::replacements(const std::vector<const Check*>& checks) const {
  if (!override_) return {};
  std::map<std::string, const Plugin*> replaced;  // by where the recipe names it
  const auto compare = [&](const Choice& in_recipe, const Choice& used) {
    if (in_recipe.plugin != nullptr && in_recipe.plugin != used.plugin) replaced[in_recipe.origin] = in_recipe.plugin;
  };
  if (checks.empty()) compare(criterion_.value_or(Choice()), *override_);
  for (const Check* check : checks) compare(in_recipe_for(*check), stated_for(*check));
  std::vector<Finding> findings;
  findings.reserve(replaced.size());
  for (const auto& [origin, plugin] : replaced) {
    findings.push_back({.id = "recipe.fabric-replaced"_id,
                        .severity = Severity::warning,
                        .message = "the recipe asks for " + plugin->name() + " (" + origin + "), but " +
                                   override_origin_ + " replaces that with " +
                                   (override_->plugin != nullptr ? override_->plugin->name() : "detection")});
  }
  return findings;
}

}  // namespace fabricgate::config
