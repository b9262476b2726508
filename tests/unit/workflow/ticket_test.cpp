#include "workflow/localize/ticket.hpp"

#include "fabricgate/text.hpp"
#include "simulated_search.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using workflow::Subject;

namespace {

using TicketLines = std::vector<std::string>;

constexpr const char* gpu_address = "0000:1b:00.0";

Subject two_nic_node(std::vector<Finding> readiness = {}) {
  return {.facts = {.host = "gpu03",
                    .pci = {{.address = "0000:0b:00.0", .serial = "MT2312X"}},
                    .gpus = {gpu_address},
                    .ports = {{.device = "mlx5_1",
                               .model = "MT4129",
                               .firmware = "28.39.1002",
                               .guid = "0xa088c20300000001",
                               .switch_port = "leaf1 port 12"}},
                    .product = "Acme G8",
                    .serial = "SN03"},
          .detection = {.nics = {{.name = "mlx5_0", .pci = "0000:0a:00.0"}, {.name = "mlx5_1", .pci = "0000:0b:00.0"}}},
          .readiness = std::move(readiness)};
}

Finding narrow_link(const std::string& nic, Severity severity = Severity::error) {
  return {.id = "pcie.link",
          .severity = severity,
          .device = nic,
          .message = nic + " runs at PCIe x8 instead of x16",
          .remedy = "Reseat the card."};
}

Finding error_of(const std::string& id, std::optional<std::string> device = std::nullopt) {
  return {.id = id, .device = std::move(device), .message = "it has " + id, .remedy = "Mend " + id + "."};
}

FaultyNode slow_node() {
  return {.node = "gpu03", .busbw_gbs = 5, .failed_with = {"gpu01", "gpu02"}};
}

FaultyNode slow_on(bool first, bool second) {
  FaultyNode fault = slow_node();
  fault.rails = {{.nic = "mlx5_0", .slow = first}, {.nic = "mlx5_1", .slow = second}};
  if (first && second) fault.part = NodePart::network;
  if (first == second) return fault;
  fault.part = NodePart::nic;
  fault.nic = first ? "mlx5_0" : "mlx5_1";
  return fault;
}

FaultyNode ticket_for(FaultyNode fault, std::vector<Finding> findings) {
  workflow::write_ticket(two_nic_node(std::move(findings)),
                         {.summary = "failed with 2 healthy partners", .lines = {"It was slow.", "Method: a test."}},
                         fault);
  return fault;
}

}  // namespace

TEST_CASE("a ticket gives the part and the action, then how to find the part, then the evidence") {
  for (const FaultyNode& measured : {slow_node(), slow_on(false, false), slow_on(false, true)}) {
    const FaultyNode fault = ticket_for(measured, {narrow_link("mlx5_1")});
    CHECK(
        fault.ticket ==
        TicketLines{"Part: gpu03, NIC mlx5_1.", "Action: Reseat the card.", "Node gpu03: Acme G8, serial number SN03.",
                    std::string("NIC mlx5_1: MT4129, PCI 0000:0b:00.0, firmware 28.39.1002, serial number MT2312X, ") +
                        "GUID 0xa088c20300000001, cabled to leaf1 port 12.",
                    "gpu03 failed with 2 healthy partners. Likely cause: mlx5_1 runs at PCIe x8 instead of x16.",
                    "It was slow.", "Method: a test."});
    CHECK((fault.part == NodePart::nic && fault.nic == "mlx5_1" && fault.pci == "0000:0b:00.0"));
    const Repair repair = fault.repair.value_or(Repair());
    CHECK(TicketLines{repair.part, repair.cause, repair.action, repair.node_serial, repair.serial, repair.guid,
                      repair.switch_port} == TicketLines{"NIC mlx5_1", "mlx5_1 runs at PCIe x8 instead of x16",
                                                         "Reseat the card.", "SN03", "MT2312X", "0xa088c20300000001",
                                                         "leaf1 port 12"});
  }
}

TEST_CASE("a finding that does not fit the trials is listed, and is not the cause") {
  const auto check = [](const FaultyNode& measured, const std::vector<Finding>& findings, const std::string& part) {
    const FaultyNode fault = ticket_for(measured, findings);
    CAPTURE(fault.ticket);
    CHECK(fault.ticket.back() == "Method: a test.");
    const Repair repair = fault.repair.value_or(Repair());
    CHECK((repair.part == part && fault.part == measured.part && fault.nic == measured.nic));
    for (const Finding& finding : findings) {
      CHECK(!contains(repair.cause, finding.message));
      CHECK(repair.action != finding.remedy);
      CHECK(contains(join(fault.ticket), finding.message));
    }
  };
  check(slow_on(true, false), {narrow_link("mlx5_1")}, "NIC mlx5_0");
  check(slow_on(true, true), {narrow_link("mlx5_1")}, "all NICs");
  check(slow_on(false, true), {narrow_link("mlx5_1", Severity::warning)}, "NIC mlx5_1");
  check(slow_on(false, true), {error_of("process.memlock"), error_of("gpu.count")}, "NIC mlx5_1");
  check(slow_on(false, true), {error_of("expect.version", "mlx5_0"), error_of("expect.version", "mlx5_1")},
        "NIC mlx5_1");
  check({.part = NodePart::inside}, {narrow_link("mlx5_1")}, "CPUs or memory");
  check({.intermittent = true}, {narrow_link("mlx5_1")}, "whole node");
  Finding firmware = error_of("nodes.firmware", "mlx5_1");
  firmware.severity = Severity::warning;
  check(slow_node(), {firmware}, "whole node");
}

TEST_CASE("a node that fails only through its own NICs is not said to have a fault in all of them") {
  CHECK(ticket_for({.part = NodePart::network}, {}).ticket.front() == "Part: gpu03, NICs or PCIe.");
  CHECK(ticket_for(slow_on(true, true), {}).ticket.front() == "Part: gpu03, all NICs.");
}

TEST_CASE("a slot that is too slow explains a slow node, but not a crash or a NIC that passed") {
  Finding slot = error_of("pcie.slot", "mlx5_1");
  slot.severity = Severity::warning;
  CHECK(ticket_for(slow_node(), {slot}).nic == "mlx5_1");
  CHECK(!ticket_for({}, {slot}).nic);
  CHECK(!ticket_for(slow_on(false, false), {slot}).nic);
}

TEST_CASE("a node that is known only by its name gets a ticket") {
  FaultyNode fault;
  workflow::write_ticket({.facts = {.host = "gpu03"}}, {.summary = "was slow in 3 logs"}, fault);
  REQUIRE(fault.ticket.size() == 3);
  CHECK(fault.ticket.front() == "Part: gpu03, whole node.");
  CHECK(fault.ticket.back() == "gpu03 was slow in 3 logs. The tests did not isolate a part.");
}

TEST_CASE("each error of doctor names its part, and a ticket lists them all") {
  const auto check = [](const std::vector<Finding>& errors, const std::string& label, NodePart part,
                        const std::string& nic = "", const std::string& pci = "") {
    const FaultyNode fault = workflow::describe_unready(two_nic_node(errors), errors);
    const std::string text = join(fault.ticket, "\n");
    CAPTURE(text);
    CHECK(fault.repair.value_or(Repair()).part == label);
    CHECK((fault.part == part && fault.nic.value_or("") == nic && fault.pci.value_or("") == pci));
    for (const Finding& error : errors) CHECK((contains(text, error.message) && contains(text, error.remedy)));
    CHECK(std::ranges::count_if(fault.ticket, [](const std::string& line) { return line.starts_with("Also"); }) ==
          std::ssize(errors) - 1);
  };
  check({error_of("expect.network"), error_of("port.down", "mlx5_1")}, "NIC mlx5_1", NodePart::nic, "mlx5_1",
        "0000:0b:00.0");
  check({error_of("nodes.mtu", "mlx5_0")}, "NIC mlx5_0", NodePart::nic, "mlx5_0", "0000:0a:00.0");
  check({error_of("expect.version", "mlx5_0"), error_of("expect.version", "mlx5_1")}, "all NICs", NodePart::network);
  check({error_of("expect.version", "mlx5_0"), error_of("expect.gpus")}, "GPUs", NodePart::inside);
  check({error_of("pcie.link", gpu_address)}, "GPU 0000:1b:00.0", NodePart::inside, "", gpu_address);
  check({error_of("expect.version")}, "GPU software", NodePart::unknown);
  check({error_of("nic.count")}, "compute NICs", NodePart::network);
  check({error_of("acme.fault")}, "node set-up", NodePart::unknown);
}

TEST_CASE("a switch's ticket starts with the part and the action") {
  workflow::Journal journal = workflow::SimulatedSearch().unmeasured();
  Subject& witness = journal.node_group.subjects[0];
  witness.rails[1] = Nic{.name = "eth1", .interface = "eth1"};
  witness.facts.interfaces = {{.name = "eth1", .switch_port = "leaf1 Ethernet12"}};
  std::vector<Finding> findings;
  TicketLines ticket = workflow::describe_fault(journal,
                                                {.place = SwitchPlace::rail,
                                                 .switches = {"leaf1"},
                                                 .rail = 1,
                                                 .example_nodes = {0, 1},
                                                 .message = "pairs were slow",
                                                 .remedy = "Check its log."},
                                                findings)
                           .ticket;
  CHECK(ticket.back().starts_with("Method: "));
  ticket.pop_back();
  CHECK(ticket == TicketLines{"Part: switch leaf1, rail 1.", "Action: Check its log.", "Evidence: pairs were slow.",
                              "Seen with n[0-1].", "On n0, that rail is eth1, cabled to leaf1 Ethernet12."});
}
