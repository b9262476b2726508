#include "judge/verdict/features.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"

namespace fabricgate::judge {
namespace {

FeatureUse use_of(const FabricFeature& feature, const Assessment& assessment) {
  const auto found = std::ranges::find(assessment.features, feature.name, &FeatureUse::name);
  return found != assessment.features.end() ? *found
                                            : FeatureUse{.name = feature.name, .reason = "its plugin does not say"};
}

void require_use(const FeatureUse& use, bool broke, Judgement& judgement) {
  const std::string required = "the recipe requires " + use.name;
  if (use.used == Proof::disproven) {
    judgement.findings.push_back({.id = "feature.unused"_id,
                                  .message = required + ", which did not run: " + use.reason,
                                  .remedy = use.remedy,
                                  .evidence = use.quotes});
  } else if (use.used == Proof::unproven && !broke) {
    judgement.doubt({.id = "feature.unproven"_id,
                     .message = required + ", which is not known to have run: " + use.reason,
                     .remedy = use.remedy});
  }
}

}  // namespace

void judge_features(const Run& run, const Criteria& criteria, const config::Registry& registry,
                    const TransportEvidence& evidence, bool broke, Judgement& judgement) {
  for (const config::Plugin& plugin : registry.plugins) {
    for (const FabricFeature& feature : plugin.description().features) {
      FeatureUse use = use_of(feature, evidence.assessment_of(plugin));
      use.required = is_required(feature, criteria.parameters);
      if (!has_features(*criteria.check, run.evidence.hosts)) {
        if (use.required)
          judgement.findings.push_back(not_required_here(feature, "an NCCL all-reduce over the network"));
        continue;
      }
      if (!use.required && &plugin != criteria.fabric && !has(evidence.carriers(), &plugin)) continue;
      if (use.required) require_use(use, broke, judgement);
      judgement.check.transport.features.push_back(std::move(use));
    }
  }
}

}  // namespace fabricgate::judge
