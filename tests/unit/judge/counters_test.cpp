#include "judge/verdict/counters.hpp"
#include "fabricgate/verbs.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using Values = std::map<std::string, std::uint64_t>;

namespace {

// Judges one node that has a NIC for each pair of readings. It has 4 of the job's 16 ranks, and the operations' sizes
// add up to 4,000 bytes.
Judgement judged(const std::vector<std::pair<Values, Values>>& readings, const std::string& driver = "mlx5_core",
                 Collective collective = Collective::all_reduce) {
  NodeFacts node{.host = "n1"};
  std::vector<Nic> nics;
  judge::NodeCounters counters{.node = node, .nics = nics, .spread = {.ranks = 16, .per_host = 4}};
  for (const auto& [before, after] : readings) {
    const std::string name = "mlx5_" + std::to_string(nics.size());
    nics.push_back({name});
    node.ports.push_back({.device = name, .driver = driver});
    counters.before.push_back({name, 1, "ACTIVE", 0, before});
    counters.after.push_back({name, 1, "ACTIVE", 0, after});
  }
  Judgement judgement{.check = {.completed = true, .nodes = {{"n1"}}, .rows = {{2000}}}};
  judge::judge_counters({counters}, rdma::verbs_counters(), collective, 2, judgement);
  return judgement;
}

std::pair<Values, Values> sending(std::uint64_t bytes, const std::string& other = "other", std::uint64_t from = 0,
                                  std::uint64_t to = 0) {
  return {{{"port_xmit_data", 7}, {other, from}}, {{"port_xmit_data", 7 + bytes / 4}, {other, to}}};
}

std::string ids(const Judgement& judgement) {
  std::vector<std::string> all;
  for (const Finding& finding : judgement.findings) all.push_back(finding.id);
  return join(all);
}

}  // namespace

TEST_CASE("counters prove traffic, and disprove its absence") {
  const Judgement healthy = judged({sending(2000), sending(2400)});
  CHECK(ids(healthy).empty());
  CHECK(healthy.check.transport.counter_proof == Proof::proven);
  CHECK(healthy.check.nodes[0].traffic[1].sent_bytes == 2400U);
  const Judgement quiet = judged({sending(400), sending(400)});
  CHECK(ids(quiet) == "counters.no-traffic");
  CHECK(quiet.check.transport.proof == Proof::disproven);
}

TEST_CASE("each collective has its own least traffic") {
  using enum Collective;
  const auto [collective, least] =
      GENERATE(std::pair(all_reduce, 4000U), std::pair(all_gather, 1000U), std::pair(reduce_scatter, 3000U),
               std::pair(alltoall, 12000U), std::pair(sendrecv, 4000U));
  const Judgement enough = judged({sending(least / 2)}, "mlx5_core", collective);
  CHECK(enough.check.nodes[0].least_sent_bytes == least);
  CHECK(enough.check.transport.counter_proof == Proof::proven);
  CHECK_THAT(judged({sending(least / 2 - 4)}, "mlx5_core", collective).findings.at(0).message,
             Mentions("the " + std::string(traits_of(collective).words) + " needs"));
}

TEST_CASE("a counter that is absent, reset, stuck or not known to count RDMA disproves nothing") {
  const Values stuck{{"port_xmit_data", UINT32_MAX}};
  for (const Judgement& judgement : {judged({{}}), judged({{stuck, {{"port_xmit_data", 3}}}}), judged({{stuck, stuck}}),
                                     judged({sending(0)}, "acme"), judged({sending(0), {}})}) {
    CHECK(ids(judgement) == "counters.not-checked");
    CHECK_FALSE(judgement.check.transport.counter_proof);
  }
}

TEST_CASE("one idle or lopsided NIC is named") {
  CHECK(ids(judged({sending(4000), sending(0)})) == "counters.idle-nic");
  const Judgement lopsided = judged({sending(4000), sending(800), sending(4000)});
  CHECK(ids(lopsided) == "counters.lopsided");
  CHECK(lopsided.findings.at(0).device == "mlx5_1");
}

TEST_CASE("a counter that rose is reported by its kind, and congestion control is no failure") {
  const auto rising = [](const std::string& name) { return judged({sending(4000, name, 5, 9)}).findings.at(0); };
  CHECK(rising("packet_seq_err").id == "counters.retransmission");
  CHECK(rising("port_xmit_discards").severity == Severity::warning);
  CHECK(rising("link_downed").severity == Severity::error);
  CHECK(rising("rx_prio3_pause").severity == Severity::info);
  CHECK(rising("np_cnp_sent").severity == Severity::info);
  CHECK(ids(judged({sending(4000, "duplicate_request", 5, 9)})).empty());
  CHECK(ids(judged({sending(4000, "link_downed", 5, 5)})).empty());
}

TEST_CASE("a 32-bit counter may wrap, and one that was reset did not rise") {
  CHECK(judged({sending(4000, "packet_seq_err", UINT32_MAX - 1, 3)})
            .check.nodes[0]
            .traffic[0]
            .risen.at("packet_seq_err") == 5);
  CHECK(ids(judged({sending(4000, "packet_seq_err", 900, 0)})).empty());
}

TEST_CASE("ionic and bnxt_re NICs are judged by their own counters") {
  const auto [driver, sent, other, finding] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"ionic", "tx_rdma_ucast_bytes", "tx_rdma_ack_timeout", "counters.retransmission"},
      {"ionic", "tx_rdma_ucast_bytes", "resp_rx_outof_buf", "counters.drop"},
      {"ionic", "tx_rdma_ucast_bytes", "rx_pripause_3_1us_count", "counters.pause"},
      {"bnxt_en", "tx_bytes", "rx_pfc_ena_frames_pri3", "counters.pause"},
  }));
  const Judgement judgement = judged({{{{sent, 0}, {other, 0}}, {{sent, 4000}, {other, 9}}}}, driver);
  CHECK(judgement.check.transport.counter_proof == Proof::proven);
  CHECK(ids(judgement) == finding);
  CHECK(ids(judged({{{{sent, 5}}, {{sent, 5}}}}, driver)) == "counters.no-traffic");
}
