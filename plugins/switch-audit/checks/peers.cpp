#include "peers.hpp"

#include "../model/majority.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

std::string first_of(const std::vector<End>& ends) {
  const End& first = ends.front();
  return first.device + (first.port.empty() ? "" : " " + first.port) +
         (ends.size() > 1 ? " and " + std::to_string(ends.size() - 1) + " more" : "");
}

Fault difference(const Rule& rule, const std::string& text, const std::string* intent) {
  const std::string contrast = intent == nullptr ? "" : ", where " + rule.peers + " have " + *intent;
  return {rule.id, "has " + text + contrast, rule.remedy};
}

}  // namespace

void report_tie(const std::map<std::string, std::vector<End>>& sides, const Rule& rule, Ledger& ledger) {
  std::vector<std::string> texts;
  std::vector<End> all;
  texts.reserve(sides.size());
  for (const auto& [text, ends] : sides) {
    texts.push_back(text + " (" + first_of(ends) + ")");
    all.insert(all.end(), ends.begin(), ends.end());
  }
  ledger.add({rule.id, "peers differ, and no majority says which is meant: " + join(texts, " against "),
              "Decide which is meant. " + rule.remedy},
             all);
}

Peers::Peers(const Traits& traits) {
  for (const auto& [end, trait] : traits) {
    Tally& tally = switches_[end.device];
    if (trait.standing == Standing::sound) {
      tally.sound[trait.text].push_back(end);
    } else {
      tally.unsound[{trait.text, trait.standing}].push_back(end);
    }
  }
  for (const auto& [device, tally] : switches_) {
    if (const std::string* own = largest(tally.sound)) by_usual_[*own].push_back({device, ""});
  }
  if (const std::string* usual = largest(by_usual_)) usual_ = *usual;
}

const std::string* Peers::largest(const Sides& sides) {
  Majority<std::string> majority;
  for (const auto& [text, ends] : sides) majority.add(text, ends.size());
  const std::string* winner = majority.winner();
  return winner == nullptr ? nullptr : &sides.find(*winner)->first;
}

const std::string* Peers::intent_of(const std::string& device) const {
  const std::string* usual = usual_ ? &*usual_ : nullptr;
  const auto found = switches_.find(device);
  if (found == switches_.end()) return usual;
  const Sides& sound = found->second.sound;
  return sound.empty() || (usual != nullptr && sound.contains(*usual)) ? usual : largest(sound);
}

void Peers::judge_switch(const std::string& device, const Tally& tally, const Rule& rule, Ledger& ledger) const {
  const std::string* intent = usual_ ? &*usual_ : intent_of(device);
  if (intent == nullptr && !tally.sound.empty()) report_tie(tally.sound, rule, ledger);
  for (const auto& [text, ends] : tally.sound) {
    if (intent != nullptr && text != *intent) ledger.add(difference(rule, text, intent), ends);
  }
  const bool on_anywhere = !by_usual_.empty() || !tally.sound.empty();
  for (const auto& [trait, ends] : tally.unsound) {
    Fault fault = difference(rule, trait.first, intent);
    if (trait.second == Standing::off && !on_anywhere) fault.severity = Severity::warning;
    ledger.add(fault, ends);
  }
}

void Peers::judge(const Rule& rule, Ledger& ledger) const {
  if (!usual_ && !by_usual_.empty()) report_tie(by_usual_, rule, ledger);
  for (const auto& [device, tally] : switches_) judge_switch(device, tally, rule, ledger);
}

}  // namespace switch_audit
