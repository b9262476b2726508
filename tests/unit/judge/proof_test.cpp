// The transport proof, from the text of the logs to the verdict, with the built plugins.
#include "judge/verdict/proof.hpp"

#include "fabricgate/text.hpp"
#include "judge/logs/log_reader.hpp"
#include "judge/verdict/run_verdict.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

using Logs = std::vector<std::string>;

// A complete and correct all-reduce between rank 0 on gpu01 and rank 1 on gpu02.
constexpr const char* results_table = R"(# nThread 1 nGpus 1 minBytes 1048576 maxBytes 1048576 step: 2(factor)
#  Rank  0 Group  0 Pid    100 on      gpu01 device  0 [0x18] NVIDIA H100 80GB HBM3
#  Rank  1 Group  0 Pid    101 on      gpu02 device  0 [0x18] NVIDIA H100 80GB HBM3
#     size    count   type  redop  root   time  algbw  busbw #wrong   time  algbw  busbw #wrong
   1048576   262144  float    sum    -1  50.00  20.97  20.97      0  50.00  20.97  20.97      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 20.97
)";

// What a rank logs about its network. An empty field leaves its line out.
struct LoggedNetwork {
  const char* device_list = "";
  const char* name = "";
  const char* via = "";
};

constexpr const char* roce_ports = "NET/IB : Using [0]mlx5_0:1/RoCE [RO]; OOB eth0:10.0.0.1<0>";
constexpr LoggedNetwork over_roce{.device_list = roce_ports, .name = "IB", .via = "NET/IB/0/GDRDMA"};
constexpr LoggedNetwork over_infiniband{
    .device_list = "NET/IB : Using [0]mlx5_0:1/IB [RO]; OOB eth0:10.0.0.1<0>", .name = "IB", .via = "NET/IB/0/GDRDMA"};
constexpr LoggedNetwork over_sockets{
    .device_list = "NET/Socket : Using [0]eth0:10.0.0.1<0>", .name = "Socket", .via = "NET/Socket/0"};

std::string nccl_info(int rank, const std::string& message) {
  const std::string process = std::to_string(100 + rank);
  return "gpu0" + std::to_string(rank + 1) + ":" + process + ":" + process + " [0] NCCL INFO " + message + "\n";
}

std::string rank_log(int rank, const LoggedNetwork& network) {
  const std::string own = std::to_string(rank);
  const std::string peer = std::to_string(1 - rank);
  std::string log;
  if (*network.device_list != '\0') log += nccl_info(rank, network.device_list);
  if (*network.name != '\0') log += nccl_info(rank, std::string("Using network ") + network.name);
  if (*network.via != '\0')
    log += nccl_info(rank, "Channel 00/0 : " + own + "[0] -> " + peer + "[0] [send] via " + network.via);
  return log + nccl_info(rank, "comm 0x1 rank " + own + " nranks 2 cudaDev 0 busId 18000 - Init COMPLETE");
}

Logs both_ranks(const LoggedNetwork& first, const LoggedNetwork& second) {
  return {results_table, rank_log(0, first), rank_log(1, second)};
}

const config::Registry& built_plugins() {
  static const config::Registry registry = config::load_plugins({PLUGIN_DIR});
  return registry;
}

const config::Plugin& fabric_named(const std::string& name) {
  return built_plugins().find(name, "the test");
}

// Each log is read as a file of its own.
std::vector<judge::Run> runs_in(const Logs& logs) {
  const PatternSet watched = judge::watched_patterns(built_plugins());
  judge::LogReader reader(watched);
  for (std::size_t index = 0; index < logs.size(); ++index)
    reader.read_text(reader.add_source("log" + std::to_string(index)), logs[index]);
  return reader.finish();
}

judge::ProofOutcome proof_of(const std::string& fabric, const Logs& logs) {
  const std::vector<judge::Run> runs = runs_in(logs);
  REQUIRE(runs.size() == 1);
  const config::Plugin& plugin = fabric_named(fabric);
  return judge::TransportEvidence(runs.front(), std::nullopt, built_plugins(), &plugin).prove(plugin);
}

// With an empty `fabric`, the only requirement is that nothing fell back to sockets.
Result result_of(const std::string& fabric, const Logs& logs) {
  const judge::Criteria criteria{.check = find_check(fabric.empty() ? "nccl-all-reduce-bw" : "nccl-all-reduce-bw-net"),
                                 .fabric = fabric.empty() ? nullptr : &fabric_named(fabric),
                                 .named = !fabric.empty()};
  Result result;
  for (const judge::Run& run : runs_in(logs)) result.add(judge::judge_run(run, criteria, built_plugins()));
  REQUIRE_FALSE(result.checks.empty());
  return result;
}

// The transport findings, each as "id" or "id on node".
std::string transport_findings(const Result& result) {
  std::vector<std::string> found;
  for (const Finding& finding : result.findings) {
    if (finding.id.starts_with("transport."))
      found.push_back(finding.id + (finding.node ? " on " + *finding.node : ""));
  }
  return join(found);
}

bool quotes_text(const std::vector<Quote>& quotes, std::string_view text) {
  return std::ranges::any_of(quotes, [&](const Quote& quote) { return contains(quote.text, text); });
}

}  // namespace

TEST_CASE("a fabric is proven when every rank's log shows that it carried the traffic") {
  const Result result = result_of("roce", both_ranks(over_roce, over_roce));
  const TransportResult& transport = result.checks.front().transport;
  CHECK(transport.proof == Proof::proven);
  CHECK(transport.observed == "roce");
  CHECK(transport.gdr == "on");
  CHECK(quotes_text(transport.evidence, "mlx5_0:1/RoCE"));
  CHECK(quotes_text(transport.evidence, "via NET/IB/0/GDRDMA"));
  CHECK(transport_findings(result).empty());
  CHECK(result.verdict == Verdict::pass);

  CHECK(proof_of("infiniband", both_ranks(over_infiniband, over_infiniband)).proof == Proof::proven);
}

TEST_CASE("a fallback to sockets on all hosts disproves the fabric, and blames no host") {
  const Result result = result_of("roce", both_ranks(over_sockets, over_sockets));
  const TransportResult& transport = result.checks.front().transport;
  CHECK(transport.proof == Proof::disproven);
  CHECK(transport.observed == "socket");
  CHECK(quotes_text(transport.evidence, "via NET/Socket/0"));
  CHECK(transport_findings(result) == "transport.fallback");
  CHECK(result.verdict == Verdict::fail);
}

TEST_CASE("sockets pass only if the user asked for them") {
  const Logs logs = both_ranks(over_sockets, over_sockets);
  const Result asked = result_of("socket", logs);
  CHECK(asked.checks.front().transport.proof == Proof::proven);
  CHECK(asked.verdict == Verdict::pass);

  const Result unasked = result_of("", logs);
  CHECK(transport_findings(unasked) == "transport.fallback");
  CHECK(unasked.verdict == Verdict::fail);
}

TEST_CASE("InfiniBand ports disprove RoCE, although NCCL calls both networks IB") {
  const Result result = result_of("roce", both_ranks(over_infiniband, over_infiniband));
  CHECK(result.checks.front().transport.proof == Proof::disproven);
  CHECK(result.checks.front().transport.observed == "infiniband");
  CHECK(transport_findings(result) == "transport.mismatch");
  CHECK(result.verdict == Verdict::fail);
}

TEST_CASE("a forbidden banner disproves the fabric only if a rank printed it") {
  const judge::ProofOutcome outcome = proof_of("roce", both_ranks(over_roce, {.name = "Socket"}));
  CHECK(outcome.proof == Proof::disproven);
  CHECK(outcome.hosts == std::vector<std::string>{"gpu02"});
  CHECK(quotes_text(outcome.quotes, "Using network Socket"));

  Logs with_script = both_ranks(over_roce, over_roce);
  with_script.emplace_back("+ grep 'Using network Socket' nccl.log\n");
  CHECK(proof_of("roce", with_script).proof == Proof::proven);
}

TEST_CASE("a gap in the logs leaves the fabric unproven, and the run inconclusive") {
  struct Gap {
    const char* what;
    Logs logs;
    const char* reason;  // a part of the reason that must be given
  };
  const LoggedNetwork no_ports{.name = "IB", .via = "NET/IB/0/GDRDMA"};
  const LoggedNetwork no_connection{.device_list = roce_ports, .name = "IB"};
  const LoggedNetwork unknown{.device_list = roce_ports, .name = "Acme", .via = "NET/Acme/0/GDRDMA"};
  const std::vector<Gap> gaps{
      {"no rank has a log", {results_table}, "no rank's log"},
      {"one rank has no log", {results_table, rank_log(0, over_roce)}, "rank 1 finished connecting"},
      {"one rank logged no connection", both_ranks(over_roce, no_connection), "rank 1 shows no connection"},
      {"no rank logged a connection", both_ranks(no_connection, no_connection), "no connection to another host"},
      {"one rank did not list its ports", both_ranks(over_roce, no_ports), "NET/IB"},
      {"no plugin knows the network", both_ranks(unknown, unknown), "NET/Acme"}};
  for (const Gap& gap : gaps) {
    INFO(gap.what);
    const judge::ProofOutcome outcome = proof_of("roce", gap.logs);
    INFO(outcome.reason);
    CHECK(outcome.proof == Proof::unproven);
    CHECK(contains(outcome.reason, gap.reason));

    const Result result = result_of("roce", gap.logs);
    CHECK(transport_findings(result) == "transport.unproven");
    CHECK(result.verdict == Verdict::inconclusive);
  }
}

TEST_CASE("a mixed transport disproves both fabrics, and blames the host that differs") {
  const Logs one_on_sockets = both_ranks(over_roce, over_sockets);
  const Result fallback = result_of("roce", one_on_sockets);
  CHECK(fallback.checks.front().transport.observed == "mixed");
  CHECK(fallback.checks.front().transport.proof == Proof::disproven);
  CHECK(transport_findings(fallback) == "transport.fallback on gpu02");
  CHECK(fallback.verdict == Verdict::fail);
  CHECK(proof_of("socket", one_on_sockets).proof == Proof::disproven);

  const Logs one_on_infiniband = both_ranks(over_roce, over_infiniband);
  const Result mismatch = result_of("roce", one_on_infiniband);
  CHECK(mismatch.checks.front().transport.observed == "mixed");
  CHECK(transport_findings(mismatch) == "transport.mismatch on gpu02");
  CHECK(transport_findings(result_of("infiniband", one_on_infiniband)) == "transport.mismatch on gpu01");
}

TEST_CASE("more input never clears a failure") {
  const Logs failures{rank_log(1, over_sockets), rank_log(1, over_infiniband), nccl_info(1, "Using network Socket")};
  // The first three would pass by themselves. The last is from another job.
  const Logs extras{results_table, rank_log(0, over_roce), rank_log(1, over_roce), nccl_info(8, roce_ports)};
  for (const std::string& failure : failures) {
    // Try every subset of the extras, both before and after the failing log.
    for (unsigned subset = 0; subset < 1U << extras.size(); ++subset) {
      Logs logs{failure};
      for (std::size_t index = 0; index < extras.size(); ++index) {
        if ((subset >> index & 1U) != 0) logs.push_back(extras[index]);
      }
      for (const Logs& ordered : {logs, Logs(logs.rbegin(), logs.rend())}) {
        INFO(join(ordered, "--- next file\n"));
        const Result result = result_of("roce", ordered);
        CHECK(result.checks.front().transport.proof == Proof::disproven);
        CHECK(result.verdict == Verdict::fail);
      }
    }
  }
}
