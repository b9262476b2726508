#include "judge/diagnosis/wording.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t most_quotes = 3;

std::string who(const std::vector<int>& ranks, const std::vector<std::string>& hosts) {
  if (ranks.empty()) return fold_hosts(hosts);
  return (ranks.size() == 1 ? "rank " : "ranks ") + fold_numbers(ranks) + " on " + fold_hosts(hosts);
}

// A message prefix that says who printed the clue, such as "rank 3 on gpu01: ". Empty for a line that the launcher
// printed.
std::string printed_by(const Clue& clue) {
  if (clue.hosts.empty()) return "";
  return who({clue.ranks.begin(), clue.ranks.end()}, {clue.hosts.begin(), clue.hosts.end()}) + ": ";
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
  finding.message = printed_by(clue) + diagnosis.symptom + (diagnosis.scope == Scope::link ? ends_of(clue) : "");
  if (!diagnosis.cause.empty()) {
    finding.message += (diagnosis.confirmed ? ". Likely cause: " : ". A guess at the cause: ") + diagnosis.cause;
  }
  for (std::size_t index = 0; index < std::min(clue.lines.size(), most_quotes); ++index) {
    finding.evidence.push_back(clue.lines[index].quote);
  }
  return finding;
}

std::string consequence_of(const Clue& clue) {
  const Quote& quote = clue.lines.front().quote;
  return printed_by(clue) + clue.diagnosis().symptom + " (" + quote.file + ":" + std::to_string(quote.line) + ")";
}

Finding unrecognised(const Warning& warning) {
  return {.id = "nccl.unrecognised-warning"_id,
          .severity = Severity::warning,
          .message = (warning.host.empty() ? "" : who(warning.ranks, {warning.host}) + ": ") +
                     "no known cause was found. The first unrecognised warning is: " + warning.message,
          .evidence = {warning.quote}};
}

}  // namespace fabricgate::judge
