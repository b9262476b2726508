// The tests that judge a log with the plugin as the expected fabric.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "fabricgate/libfabric.hpp"
#include "fabricgate/sample_log.hpp"
#include "fabricgate/text.hpp"
#include "workflow/analyze/analysis.hpp"
#include "workflow/plugin_check/tests.hpp"

namespace fabricgate::workflow::conformance {
namespace {

// An in-memory file with a path, so that a crash leaves no temporary file behind.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text) : descriptor_(memfd_create("sample", MFD_CLOEXEC)) {
    if (descriptor_ < 0 || !write_all(descriptor_, text))
      throw Error("output.unwritable"_id, std::string("cannot hold a log in memory: ") + std::strerror(errno));
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

// Judges the log as `analyze --fabric NAME` does. The result has at least one check.
Result judge_log(const Subject& subject, const std::string& text) {
  const MemoryFile file(text);
  const plan::Request request{.registry = subject.registry,
                              .choices = {subject.registry, subject.plugin.name(), "", {}}};
  const judge::Judge judge(subject.registry, config::read_references(installed("share/fabricgate/reference")),
                           installed("share/fabricgate"));
  return analyze({file.path()}, request, judge).result();
}

bool passes(const Result& result) {
  return result.verdict == Verdict::pass || result.checks.front().transport.proof == Proof::proven;
}

std::string without_nccl_lines(const std::string& log) {
  std::vector<std::string> lines = split(log, "\n");
  std::erase_if(lines, [](const std::string& line) { return contains(line, "NCCL INFO"); });
  return join(lines, "\n") + "\n";
}

struct Transport {
  std::string name;
  SampleRun run;
  bool may_be_own = false;
};

std::vector<Transport> transports(bool fallback) {
  const auto verbs = [](const std::string& link_layer) {
    return SampleRun{{"NET/IB : Using [0]mlx5_0:1/" + link_layer + " [RO]; OOB eth0:192.0.2.1<0>"}, "IB"};
  };
  const auto libfabric = [](const std::string& provider) {
    return SampleRun{{"NET/OFI Selected provider is " + provider + " (found 1 nics)"}, "Libfabric"};
  };
  return {{"sockets", {{"NET/Socket : Using [0]eth0:192.0.2.1<0>"}, "Socket", "NET/Socket/0"}, fallback},
          {"libfabric's sockets", libfabric("tcp"), fallback},
          {"verbs on Ethernet", verbs("RoCE"), true},
          {"verbs on IB", verbs("IB"), true},
          {"an unknown libfabric provider", libfabric("nosuch")},
          {"an unknown network", {.network = "Unheard"}}};
}

// Whether the carrier matches any of libfabric's socket providers. The sample runs cannot show this, because they use
// only one network name and one socket provider.
bool claims_socket_provider(const Carrier& carrier) {
  const bool any_provider = carrier.provider.empty() && carrier.link_layer.empty() && !carrier.opaque;
  return std::ranges::any_of(
      libfabric_carriers({"tcp", "tcp;ofi_rxm", "sockets", "net", "udp"}), [&](const Carrier& sockets) {
        return any_provider ? matches(carrier.network, sockets.network) : matches(carrier.provider, sockets.provider);
      });
}

}  // namespace

void test_empty_evidence(const Subject& subject, PluginTest& test) {
  const auto fail = [&test](const std::string& message) { test.fail("passes-empty", message); };
  for (const Evidence& evidence : {Evidence(), Evidence{.engine = "nccl", .ranks = 4, .hosts = 2}}) {
    const Assessment assessment = subject.plugin.assess(evidence);
    if (assessment.proof == Proof::proven) return fail("assess returns `proven` for empty evidence");
    if (assessment.carried) return fail("assess returns `carried` for empty evidence");
  }
  if (passes(judge_log(subject, without_nccl_lines(sample_nccl_log({})))))
    fail("a table of results passes without any NCCL log that shows the transport");
}

void test_other_transports(const Subject& subject, PluginTest& test) {
  std::vector<std::string> own;
  std::vector<std::string> claimed;
  for (const Transport& transport : transports(subject.plugin.description().fallback)) {
    const Result result = judge_log(subject, sample_nccl_log(transport.run));
    // Claiming another transport is wrong even if the run does not pass: it hides a fallback, or disproves the real
    // fabric.
    const std::string& observed = result.checks.front().transport.observed;
    if (observed == subject.plugin.name() && transport.may_be_own) {
      own.push_back(transport.name);
    } else if (observed == subject.plugin.name() || observed == "mixed" || passes(result)) {
      claimed.push_back(transport.name);
    }
  }
  const Description& description = subject.plugin.description();
  if (!description.fallback && std::ranges::any_of(description.carriers, claims_socket_provider) &&
      !has(claimed, "libfabric's sockets"))
    claimed.emplace_back("libfabric's sockets");
  if (!own.empty()) test.note = "not tested, because the plugin claims it: " + join(own);
  if (claimed.empty()) return;
  test.fail("passes-other", "it claims runs that used another transport: " + join(claimed));
}

void test_sample_logs(const Subject& subject, PluginTest& test) {
  for (const SampleLog& sample : subject.samples.logs) {
    const auto differs = [&](const std::string& how) {
      test.fail("sample-log", "the sample log \"" + sample.name + "\" " + how);
    };
    if (!sample.proof && !sample.verdict) {
      differs("expects neither a `proof` nor a `verdict`");
      continue;
    }
    const Result result = judge_log(subject, sample.text);
    const std::string why = result.findings.empty() ? "" : " (" + result.findings.front().message + ")";
    const std::optional<Proof> proof = result.checks.front().transport.proof;
    if (sample.proof && proof != sample.proof) {
      differs("has the proof " + std::string(proof ? name_of(*proof) : "null") + ", not " +
              std::string(name_of(*sample.proof)) + why);
    } else if (sample.verdict && name_of(result.verdict) != *sample.verdict) {
      differs("has the verdict " + std::string(name_of(result.verdict)) + ", not " + *sample.verdict + why);
    }
  }
}

}  // namespace fabricgate::workflow::conformance
