#include "judge/diagnosis/wording.hpp"

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t most_quotes = 3;

// A message prefix that says who printed the clue, such as "rank 3 on gpu01: ". Empty if that is not known.
std::string printed_by(const Clue& clue) {
  std::vector<std::string> parts;
  if (!clue.ranks.empty()) parts.push_back(name_ranks({clue.ranks.begin(), clue.ranks.end()}));
  if (!clue.hosts.empty()) parts.push_back(fold_hosts({clue.hosts.begin(), clue.hosts.end()}));
  return parts.empty() ? "" : join(parts, " on ") + ": ";
}

// Where the catalogue gives no cause for a failure, the line's own words take its place.
std::string own_words(const Clue& clue) {
  const bool is_failure = clue.role() == Role::cause || clue.role() == Role::consequence;
  return is_failure && clue.diagnosis().cause.empty() ? ": " + clue.lines.front().message : "";
}

std::string word_after(std::string_view text, std::initializer_list<std::string_view> labels) {
  for (const std::string_view label : labels) {
    const std::size_t at = text.find(label);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = text.substr(at + label.size());
    return std::string(rest.substr(0, rest.find_first_of(" ,<'")));
  }
  return "";
}

// Describes both ends of the first failed connection. The fault may be at either end, or in between.
std::string ends_of(const Clue& clue) {
  const Warning& first = clue.lines.front();
  const std::string peer = word_after(first.quote.text, {"from peer ", "remote peer ", "onnect to ", "remote GID "});
  const std::string device = word_after(first.quote.text, {" hca ", " on dev "});
  std::vector<std::string> parts;
  if (clue.lines.size() > 1 && !first.host.empty()) {
    parts.push_back((first.time.empty() ? "for example on " : "first on ") + first.host);
  }
  if (!peer.empty()) parts.push_back("peer " + peer);
  if (!device.empty()) parts.push_back("HCA " + device);
  return peer.empty() && device.empty() ? "" : " (" + join(parts) + ")";
}

}  // namespace

Finding finding_of(const Clue& clue, Severity severity) {
  const Diagnosis& diagnosis = clue.diagnosis();
  Finding finding{.id = diagnosis.id, .severity = severity, .remedy = diagnosis.remedy};
  finding.message =
      printed_by(clue) + diagnosis.symptom + (diagnosis.scope == Scope::link ? ends_of(clue) : "") + own_words(clue);
  if (!diagnosis.cause.empty()) {
    finding.message += (diagnosis.confirmed ? ". Likely cause: " : ". A guess at the cause: ") + diagnosis.cause;
  }
  const auto quote = [&](const Quote& line) {
    const auto is_same = [&](const Quote& other) { return other.line == line.line && other.file == line.file; };
    if (finding.evidence.size() < most_quotes && std::ranges::none_of(finding.evidence, is_same))
      finding.evidence.push_back(line);
  };
  quote(clue.lines.front().quote);
  std::ranges::for_each(clue.earlier, quote);
  std::ranges::for_each(clue.lines, quote, &Warning::quote);
  return finding;
}

std::string consequence_of(const Clue& clue) {
  const Quote& quote = clue.lines.front().quote;
  return printed_by(clue) + clue.diagnosis().symptom + (clue.is_unknown ? own_words(clue) : "") + " (" + quote.file +
         ":" + std::to_string(quote.line) + ")";
}

}  // namespace fabricgate::judge
