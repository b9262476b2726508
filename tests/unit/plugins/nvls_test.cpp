#include "built_plugin.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

// Two hosts that ran only NVLS, which logs no connection.
Evidence clean_run() {
  return {.engine = "nccl",
          .ranks = 4,
          .hosts = 2,
          .nccl_nodes = 1,
          .cliques = {{.multi_node = true, .fabric_uuid = "a1.b2", .id = "1", .size = 4, .ranks = {0, 1, 2, 3}}},
          .nvls_channels = 16,
          .algorithms = {"NVLS"},
          .algorithm_quotes = {{"rank0.log", 90, "AllReduce: 1024 Bytes -> Algo NVLS proto SIMPLE"}}};
}

Assessment assess(const Evidence& evidence) {
  return ask<Assessment>("nvls", &fabricgate_plugin::assess, evidence);
}

// Applies one change to a clean run, and checks that the answer explains itself.
template <class Change>
std::string_view proof_if(Change change) {
  Evidence evidence = clean_run();
  change(evidence);
  const Assessment assessment = assess(evidence);
  CHECK_FALSE(assessment.reason.empty());
  CHECK(assessment.remedy.empty() == (assessment.proof == Proof::proven));
  return name_of(assessment.proof.value());
}

}  // namespace

TEST_CASE("one clique and NVLS at the gated size prove nvls") {
  const Assessment assessment = assess(clean_run());
  CHECK(assessment.proof == Proof::proven);
  CHECK(assessment.carried);
  CHECK(assessment.quotes.at(0).line == 90);
  CHECK(proof_if([](Evidence& run) { run.algorithms = {"AllReduce_RSxLDMC_AGxSTMC"}; }) == "proven");
}

TEST_CASE("only an all-reduce needs the NVLS algorithm") {
  Evidence evidence = clean_run();
  evidence.algorithms = {"RING"};
  evidence.collective = "all_reduce";
  CHECK(assess(evidence).proof == Proof::disproven);
  evidence.collective = "all_gather";
  CHECK(assess(evidence).proof == Proof::proven);
  evidence.algorithms.clear();
  evidence.collective = "alltoall";
  CHECK(assess(evidence).proof == Proof::proven);
  evidence.nccl_nodes = 2;
  CHECK(assess(evidence).proof == Proof::disproven);
}

TEST_CASE("an MNNVL connection counts only between hosts") {
  Evidence evidence = clean_run();
  evidence.nccl_nodes.reset();
  evidence.routes = {{.transport = "P2P", .network = "MNNVL", .span = Span::within_host}};
  CHECK(assess(evidence).proof == Proof::unproven);
  CHECK_FALSE(assess(evidence).carried);
  evidence.routes[0].span = Span::between_hosts;
  CHECK(assess(evidence).proof == Proof::proven);
}

TEST_CASE("the network, a second clique or another algorithm disproves nvls") {
  CHECK(proof_if([](Evidence& run) { run.routes = {{.transport = "NET", .network = "IB"}}; }) == "disproven");
  CHECK(proof_if([](Evidence& run) { run.cliques[0].multi_node = false; }) == "disproven");
  CHECK(proof_if([](Evidence& run) { run.cliques[0].size = 2; }) == "disproven");
  CHECK(proof_if([](Evidence& run) { run.cliques.push_back({.fabric_uuid = "c3.d4"}); }) == "disproven");
  CHECK(proof_if([](Evidence& run) { run.nccl_nodes = 2; }) == "disproven");
  CHECK(proof_if([](Evidence& run) { run.nvls_channels = 0; }) == "disproven");
  CHECK(proof_if([](Evidence& run) { run.algorithms = {"NVLS_TREE"}; }) == "disproven");
}

TEST_CASE("Ring over NVLink counts as carried by NVLink, but disproves NVLS") {
  Evidence evidence = clean_run();
  evidence.algorithms = {"RING"};
  CHECK(assess(evidence).proof == Proof::disproven);
  CHECK(assess(evidence).carried);
}

TEST_CASE("missing evidence leaves nvls unproven") {
  CHECK(proof_if([](Evidence& run) { run.hosts = 1; }) == "unproven");
  CHECK(proof_if([](Evidence& run) { run.hosts.reset(); }) == "unproven");
  CHECK(proof_if([](Evidence& run) { run.ranks.reset(); }) == "unproven");
  CHECK(proof_if([](Evidence& run) { run.cliques[0].ranks.pop_back(); }) == "unproven");
  CHECK(proof_if([](Evidence& run) { run.cliques[0].size.reset(); }) == "unproven");
  CHECK(proof_if([](Evidence& run) { run.algorithms.clear(); }) == "unproven");
  CHECK(proof_if([](Evidence& run) { run.algorithms.emplace_back("RING"); }) == "unproven");
  CHECK(proof_if([](Evidence& run) { run = {}; }) == "unproven");
}

TEST_CASE("an IMEX channel that cannot be written is an error") {
  DetectRequest request;
  request.node.gpus = {"0008:01:00.0"};
  request.node.files["/dev/nvidia-caps-imex-channels/channel0"] = {.writable = false};
  const auto detection = ask<Detection>("nvls", &fabricgate_plugin::detect, request);
  CHECK(detection.found);
  CHECK(detection.findings.at(0).id == "imex.channel-denied");
}
