#include "judge/readiness/doctor.hpp"

#include "fabricgate/pci.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge {
namespace {

std::vector<const PciDevice*> gpus_of_job(const NodeFacts& node) {
  std::vector<const PciDevice*> gpus;
  const bool offered = node.cuda && !node.cuda->devices.empty();
  for (const std::string& address : node.gpus) {
    if (offered && std::ranges::count(node.cuda->devices, address, &CudaDevice::pci) == 0) continue;
    if (const PciDevice* gpu = pci::find(node, address)) gpus.push_back(gpu);
  }
  return gpus;
}

doctor::Patient admit(const Patients& patients, std::size_t index) {
  const NodeFacts& node = patients.nodes[index];
  doctor::Patient patient{
      .node = node, .env = patients.envs[index], .engine = patients.engine, .ranks = patients.ranks_per_node};
  if (patients.engine == Engine::nccl) patient.gpus = gpus_of_job(node);
  for (const Selection* selection : patients.selections) {
    for (const Nic& nic : selection->on_nodes[index].nics) {
      const auto rdma = std::ranges::find_if(
          node.ports, [&](const RdmaPort& port) { return port.device == nic.name && port.port == nic.port; });
      if (rdma != node.ports.end()) patient.ports.push_back({nic, *rdma});
    }
  }
  return patient;
}

void ask_plugin(const config::Plugin& plugin, ExamineRequest request, const doctor::Patient& patient,
                Checkup& checkup) {
  // Plugins see only the GPUs that a job could use, and so make no GPU check for the host engine.
  if (patient.engine == Engine::host) {
    request.node.gpus.clear();
    request.node.cuda.reset();
  }
  const std::string check = plugin.name() + "'s own checks";
  Examination examination = plugin.examine(request);
  for (Finding& finding : examination.findings) checkup.add(std::move(finding));
  checkup.nics.insert(checkup.nics.end(), examination.nics.begin(), examination.nics.end());
  for (const LeftOut& gap : examination.not_checked) checkup.missed(gap.name, gap.reason, patient.node.host);
  const bool has_devices = !patient.ports.empty() || plugin.description().benchmark;
  if (has_devices && examination.not_checked.empty()) checkup.made(check);
}

}  // namespace

Checkup check_up(const Patients& patients) {
  Checkup checkup;
  std::vector<doctor::Patient> admitted;
  for (std::size_t index = 0; index < patients.nodes.size(); ++index) {
    const doctor::Patient& patient = admitted.emplace_back(admit(patients, index));
    doctor::check_port_rates(patient, checkup);
    doctor::check_pcie(patient, checkup);
    doctor::check_process(patient, checkup);
    doctor::check_settings(patient, checkup);
    for (const Selection* selection : patients.selections) {
      ask_plugin(
          *selection->plugin,
          {patient.node, selection->on_nodes[index], patient.env, selection->choice.parameters, patients.thorough},
          patient, checkup);
    }
  }
  if (admitted.size() > 1) doctor::compare_nodes(admitted, checkup);
  doctor::compare_nic_settings(checkup);
  return checkup;
}

std::vector<Finding> check_readiness(const Patients& patients) {
  return check_up(patients).findings();
}

}  // namespace fabricgate::judge
