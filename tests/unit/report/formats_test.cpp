#include "report/formats.hpp"

#include "report/description/description.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

const std::vector<std::string> readable_formats{"text", "markdown", "html"};

// Renders the document as a command does: from its stored form.
std::string rendered(const Document& document, const std::string& format) {
  return report::render(parse_document(document_text(document), "the test's result"), format, {});
}

void check_shown(const Document& document, const std::vector<std::string>& facts) {
  for (const std::string& format : readable_formats) {
    INFO(format);
    const std::string output = rendered(document, format);
    for (const std::string& fact : facts) CHECK_THAT(output, Mentions(fact));
  }
}

Document with_verdict(Verdict verdict) {
  Document document;
  document.result.record(verdict);
  return document;
}

Document with_check(double busbw_gbs, const std::vector<Finding>& findings = {}) {
  Judgement judgement{.check = {.name = "bandwidth-check",
                                .fabric = "roce",
                                .library = "NCCL 2.27.3",
                                .completed = true,
                                .transport = {.proof = Proof::proven},
                                .bytes = 4096,
                                .busbw_gbs = busbw_gbs,
                                .rows = {{.bytes = 4096, .busbw_gbs = busbw_gbs, .wrong = 0}}},
                      .findings = findings};
  Document document;
  document.result.add(judgement);
  return document;
}

Document doctor_document() {
  Document document = with_verdict(Verdict::pass);
  document.readiness = {.node_sets = {{.nodes = {"gpu07"},
                                       .platform = "acme-g2",
                                       .capture_file = "facts.json",
                                       .fabrics = {{"net", "roce", "two ports are up"}},
                                       .checked = {"memlock"}}}};
  return document;
}

const Finding slow_link{.id = "link.slow",
                        .node = "gpu03",
                        .message = "the link runs at half speed",
                        .remedy = "Reseat the cable.",
                        .evidence = {{"nccl.log", 12, "speed 200"}},
                        .consequences = {"a later timeout"}};

}  // namespace

TEST_CASE("a check and its finding appear in every readable format") {
  check_shown(with_check(12.5, {slow_link}),
              {"bandwidth-check", "NCCL 2.27.3", "roce: proven", "12.5 GB/s at 4 KiB", "link.slow", "gpu03",
               "nccl.log:12: speed 200", "a later timeout", "Reseat the cable."});
}

TEST_CASE("a pass with no floor says that the speed was not judged") {
  Document document = with_check(0.0025);
  check_shown(document, {"correct sums over roce. Speed (2.5 MB/s at 4 KiB) was not judged, because no floor is set"});
  document.result.checks.front().rows.front().wrong.reset();
  CHECK_THAT(report::headline(document.result), !Mentions("correct sums"));
  document.result.checks.front().floor_gbs = 0.001;
  CHECK(report::headline(document.result) == "2.5 MB/s at 4 KiB over roce");
}

TEST_CASE("each command's section appears in every readable format") {
  Document document = with_verdict(Verdict::pass);
  SECTION("detect") {
    document.inventory = {
        .selected = {{"net", "roce"}},
        .selected_by = {{"net", "detection"}},
        .plugins = {{.name = "roce", .found = true, .reason = "two ports are up", .devices = {"mlx5_1"}}}};
    check_shown(document, {"roce, from detection", "two ports are up", "devices: mlx5_1"});
  }
  SECTION("doctor") {
    check_shown(doctor_document(),
                {"0 errors, 0 warnings", "gpu07", "acme-g2", "facts.json", "roce: two ports are up", "memlock"});
  }
  SECTION("doctor, as stored before it had node sets") {
    document.readiness = {.nics = {{.node = "gpu07", .device = "mlx5_1"}}};
    check_shown(document, {"mlx5_1 of gpu07"});
  }
  SECTION("audit") {
    document.audit = {.checked = {"PFC"}, .inputs = {{"leaf1.cfg", "sonic", 2}}, .counts = {{"switches", 1}}};
    check_shown(document, {"1 file: switches 1", "2 lines or tables", "PFC"});
  }
  SECTION("topo") {
    const DevicePair pair{"0000:1b:00.0", "mlx5_1", topo::Path::pix};
    document.topology = {.gpus = {{.address = pair.gpu, .numa_node = 1}},
                         .nics = {{.names = {pair.nic}}},
                         .pairs = {pair},
                         .levels = {{topo::Path::pxb, {pair}}},
                         .source = "topo.xml"};
    check_shown(document, {"Topology of topo.xml", "NUMA node 1", "PIX", "1 of 1 pair, for 1 of 1 GPU"});
  }
  SECTION("topo, with pairs of devices that it does not list") {
    document.topology = {
        .gpus = {{.address = "a"}}, .nics = {{.address = "b"}}, .pairs = {{"c", "d"}}, .nearest = {{"a", {"e"}}}};
    check_shown(document, {"not known"});
  }
  SECTION("sweep") {
    document.sweep = {.values = {{.value = "106", .median_gbs = 41.5, .failures = {"it hung"}}},
                      .recommended = "106",
                      .conclusion = "106 is fastest"};
    check_shown(document, {"106 is fastest", "41.5", "recommended", "failed 1 time: it hung"});
  }
  SECTION("localize") {
    document.localization = {.rounds = 3,
                             .healthy = {"gpu01"},
                             .faulty = {{.node = "gpu03", .ticket = {"its NIC is slow"}}},
                             .healthy_list = "gpu01",
                             .commands = {"drain gpu03"},
                             .soak = Soak{.nodes = {{.node = "gpu01", .lapses_at_seconds = {7}}}}};
    check_shown(document, {"1 faulty, 0 undecided and 1 healthy nodes, in 3 rounds", "its NIC is slow", "drain gpu03",
                           "1 (7 s)"});
  }
  SECTION("baseline capture") {
    document.baseline = {{.checks = {{.name = "bandwidth-check", .sizes = {{.bytes = 4096, .busbw_gbs = {80, 2}}}}}},
                         "base.json"};
    check_shown(document, {"Wrote base.json", "80 GB/s at 4 KiB, with a spread of 2"});
  }
  SECTION("plugins check") {
    document.plugin_reports = {{.path = "acme.so", .tests = {{.name = "describe", .note = "it has no banners"}}}};
    check_shown(document, {"1 plugin checked, 0 failed", "acme.so", "it has no banners"});
  }
}

TEST_CASE("a listing appears in every readable format, and its text holds no findings") {
  Document document = with_verdict(Verdict::pass);
  document.result.findings = {{.id = "plugin.skipped", .severity = Severity::warning}};
  const PluginDeclaration plugin{.description = {.name = "acme", .summary = "the Acme link"}};
  SECTION("plugins list") {
    document.plugin_list = {plugin};
  }
  SECTION("plugins show") {
    document.plugin = plugin;
  }
  SECTION("explain") {
    document.explanations = {{{.id = "acme.down", .means = "the Acme link is down"}}, GENERATE(true, false)};
  }
  SECTION("render") {
    document.workload = {.script = "# the Acme link\n"};
  }
  check_shown(document, {"the Acme link"});
  CHECK(report::is_listing(document));
  CHECK_THAT(rendered(document, "text"), !Mentions("plugin.skipped"));
}
