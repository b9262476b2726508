#include "sharp.hpp"

#include <set>

#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate {
namespace {

constexpr const char* connected = "Connected CollNet";
constexpr const char* no_algorithm = "no algorithm/protocol available";
// The first that a log has gives the reason, so the more specific ones come first.
constexpr std::array<std::pair<const char*, const char*>, 4> failures{
    {{"SHARP coll init error: ", "SHARP could not create a job"},
     {"SHARP group create: ", "SHARP could not create a group"},
     {"less than CollNet node threshold", "the job has fewer nodes than NCCL_COLLNET_NODE_THRESHOLD"},
     {"Cannot initialize CollNet", "NCCL could not set up CollNet"}}};
constexpr const char* check_manager =
    "Check that sharp_am is running and allows this job, and that the job loads NVIDIA's NCCL plugin from HPC-X.";

// NCCL logs a CollNet connection before it tries the switches, so each host must also have logged its success.
bool all_hosts_connected(const Evidence& evidence, std::vector<Quote>& quotes) {
  std::set<std::string> tried;
  for (const Route& route : evidence.routes) {
    if (route.transport != "COLLNET" || !matches("SHARP*", route.network)) continue;
    if (tried.empty() && !route.quotes.empty()) quotes.push_back(route.quotes.front());
    tried.insert(route.hosts.begin(), route.hosts.end());
  }
  std::set<std::string> hosts;
  for (const LogMatch& line : evidence.lines) {
    if (line.pattern == connected && tried.contains(line.host) && hosts.insert(line.host).second && hosts.size() == 1)
      quotes.push_back(line.quote);
  }
  return hosts.size() > 1 && evidence.hosts == static_cast<int>(hosts.size());
}

FeatureUse find_use(const Evidence& evidence) {
  const bool tried = std::ranges::count(evidence.routes, "COLLNET", &Route::transport) != 0;
  FeatureUse use{.name = "SHARP", .requested = tried || value_of(evidence.settings, "NCCL_COLLNET_ENABLE") == "1"};
  const auto disprove = [&](const std::string& reason, const std::string& remedy, const std::vector<Quote>& quotes) {
    return FeatureUse{use.name, use.requested, Proof::disproven, reason, remedy, quotes};
  };
  for (const auto& [pattern, reason] : failures) {
    const auto line = std::ranges::find(evidence.lines, pattern, &LogMatch::pattern);
    if (line == evidence.lines.end()) continue;
    use.requested = true;
    return disprove(reason, check_manager, {line->quote});
  }
  // Without NVIDIA's plugin, NCCL logs nothing about CollNet until it needs the algorithm.
  if (const auto line = std::ranges::find(evidence.lines, no_algorithm, &LogMatch::pattern);
      line != evidence.lines.end())
    return disprove("NCCL had no algorithm that it could use", check_manager, {line->quote});
  // Between NVLink domains, NVLS hands its sums to CollNet.
  const auto may_use_switches = [](const std::string& name) { return name.starts_with("COLLNET") || name == "NVLS"; };
  if (!std::ranges::all_of(evidence.algorithms, may_use_switches)) {
    return disprove("NCCL chose the algorithm " + join(evidence.algorithms, " and "),
                    "Set NCCL_COLLNET_ENABLE=1 and NCCL_ALGO=CollNetChain. " + std::string(check_manager),
                    evidence.algorithm_quotes);
  }
  if (!all_hosts_connected(evidence, use.quotes)) {
    use.reason = "the log does not show that every host connected to CollNet";
    use.remedy = "Set NCCL_COLLNET_ENABLE=1, and give every host's NCCL log.";
  } else if (evidence.algorithms.empty()) {
    use.reason = "CollNet connected, but the log does not show which algorithm ran";
    use.remedy = "Add TUNING to NCCL_DEBUG_SUBSYS.";
  } else {
    use.used = Proof::proven;
    use.reason = "every host connected to CollNet, and NCCL chose " + join(evidence.algorithms, " and ");
    use.quotes.insert(use.quotes.end(), evidence.algorithm_quotes.begin(), evidence.algorithm_quotes.end());
  }
  return use;
}

}  // namespace

void describe_sharp(Description& description) {
  FabricFeature sharp{.name = "SHARP",
                      .parameter = "sharp",
                      .env = {{"NCCL_COLLNET_ENABLE", "1"}, {"NCCL_ALGO", "CollNetChain"}},
                      .lines = {connected, no_algorithm}};
  for (const auto& [pattern, reason] : failures) sharp.lines.emplace_back(pattern);
  description.features = {sharp};
  description.parameters = {{.name = "sharp",
                             .kind = ParameterKind::flag,
                             .summary = "require the switches to add up an all-reduce (SHARP)"}};
  description.diagnoses = {
      {.id = "sharp.unavailable",
       .role = Role::notice,
       .patterns = {"SHARP coll init error: ", "SHARP group create: ", "Cannot initialize CollNet"},
       .symptom = "SHARP was asked for, but NCCL could not set it up",
       .cause = "the fabric has no aggregation manager (sharp_am), or no SHARP resources for this job",
       .remedy = check_manager},
      {.id = "sharp.not-started",
       .role = Role::notice,
       .patterns = {"NCCL_COLLNET_ENABLE set by environment to 1"},
       .symptom = "SHARP was asked for, but NCCL made no connection to it",
       .cause = "the job did not load NVIDIA's NCCL plugin, has too few nodes, or was faster without SHARP",
       .remedy = check_manager,
       .needs = {" via NET/"},
       .unless = {" via COLLNET/", connected,
                  "SHARP coll init error: ", "SHARP group create: ", "Cannot initialize CollNet"}}};
}

// NCCL connects only the algorithm that it uses, so a run over SHARP may log no other connection between hosts.
Assessment assess_sharp(const Evidence& evidence) {
  Assessment assessment{.features = {find_use(evidence)}};
  if (assessment.features.front().used != Proof::proven) return assessment;
  assessment.proof = Proof::proven;
  assessment.carried = true;
  assessment.quotes = assessment.features.front().quotes;
  return assessment;
}

}  // namespace fabricgate
