#include "devices.hpp"
#include "fabricgate/plugin.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "link.hpp"
#include "output.hpp"
#include "samples.hpp"

namespace {

using namespace fabricgate;
using namespace fabricgate::hccl;

constexpr std::array home_variables{"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"};
constexpr std::array default_homes{"/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest"};
constexpr const char* program_folder = "/tools/hccl_test/bin";

Probes probes() {
  Probes all = product_probes();
  for (const std::string& file : device_files()) all.files.push_back(file);
  for (const std::string home : default_homes) all.files.push_back(home + program_folder);
  all.env = {pcie_variable, roce_variable, granted_variable, visible_variable, test_devices_variable};
  all.env.insert(all.env.end(), home_variables.begin(), home_variables.end());
  return all;
}

std::vector<Parameter> parameters() {
  using enum ParameterKind;
  return {{"link", word, "the link inside the server; it sets both HCCL_INTRA_* variables", {"pcie", "roce"}},
          {"product", word, "the model of the server or card, if it cannot be detected", product_words()},
          {"llm-datadist", flag, "whether LLM-DataDist manages the cluster; without it, A3 ignores the link setting"},
          {"devices", text, "the devices to run on, by the N of /dev/davinciN, as in 0,1,8-9"},
          {"benchmark", text, "the path of all_reduce_test"},
          {"mpirun", text, "the path of the mpirun that all_reduce_test was built for"}};
}

std::string find_program(const CommandRequest& request) {
  if (std::string given = value_of(request.parameters, "benchmark"); !given.empty()) return given;
  for (const char* variable : home_variables) {
    if (const std::string home = value_of(request.env, variable); !home.empty())
      return home + program_folder + "/all_reduce_test";
  }
  for (const std::string home : default_homes) {
    if (request.node.files.contains(home + program_folder)) return home + program_folder + "/all_reduce_test";
  }
  return "all_reduce_test";
}

std::vector<std::string> arguments_for(const CommandRequest& request, int ranks) {
  constexpr std::uint64_t default_min_bytes = 8U << 10U;
  constexpr std::uint64_t default_max_bytes = 1U << 30U;
  const std::uint64_t max_bytes =
      request.max_bytes.value_or(std::max(default_max_bytes, request.min_bytes.value_or(0)));
  const std::uint64_t asked = request.min_bytes.value_or(std::min(default_min_bytes, max_bytes));
  const std::uint64_t min_bytes = std::max<std::uint64_t>(asked - asked % sizeof(float), sizeof(float));
  // End on a size that doubling reaches, so that the heading's maximum equals the table's last row.
  std::uint64_t last = min_bytes;
  while (last <= max_bytes / 2) last *= 2;
  const std::string mpirun = value_of(request.parameters, "mpirun");
  const std::string count = std::to_string(ranks);
  std::vector<std::string> words{
      mpirun.empty() ? "mpirun" : mpirun, "-host", "localhost:" + count, "-n", count, find_program(request)};
  words.insert(words.end(), {"-b", std::to_string(min_bytes), "-e", std::to_string(last), "-f", "2", "-d", "fp32"});
  words.insert(words.end(), {"-o", "sum", "-p", count, "-n", std::to_string(request.iterations.value_or(20))});
  words.insert(words.end(), {"-w", "5", "-c", "1"});
  return words;
}

struct Hccl {
  static Description describe() {
    return {.name = "hccl",
            .class_ = "npu",
            .summary = "Huawei Ascend's HCCL, inside one server",
            .detection = "Ascend devices on the PCI bus, or /dev/davinciN",
            .resources = {{.name = "huawei.com/Ascend910", .default_count = default_device_count}},
            .env = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}},
            // If mpirun saw these variables, it would join the scheduler's job and spread over that job's nodes.
            .unset_env = {"SLURM_*", "PMI_*", "PMIX_*"},
            .image = {.reference = "quay.io/ascend/cann:8.5.2-910b-ubuntu22.04-py3.11"},
            .probes = probes(),
            .parameters = parameters(),
            .benchmark = Benchmark{"hccl-all-reduce-bw"}};
  }

  static Detection detect(const DetectRequest& request) { return detect_devices(request.node); }

  static BenchmarkCommand command(const CommandRequest& request) {
    Link link = resolve_link(request.env, request.parameters, request.node);
    const DeviceChoice choice = choose_devices(request.node, request.env, request.parameters, request.ranks);
    if (link.refusal) return {.refusal = link.refusal};
    // If device nodes are missing, the node is at fault (detection reported it), so do not reject the user's list as
    // bad input.
    const auto lost = std::ranges::find(request.detection.findings, "npu.no-device-node", &Finding::id);
    if (choice.refusal && lost != request.detection.findings.end()) return {.findings = {*choice.refusal}};
    if (choice.refusal) return {.refusal = choice.refusal};
    check_pairing(choice.devices, link);
    const auto ranks = static_cast<int>(choice.devices.size());
    BenchmarkCommand command{.arguments = arguments_for(request, ranks),
                             .env = choice.env,
                             .ranks = ranks,
                             .link = link.name,
                             .findings = link.findings};
    command.env.insert(link.env.begin(), link.env.end());
    return command;
  }

  static Examination examine(const ExamineRequest& request) {
    const BenchmarkCommand planned = command({request.node, request.detection, request.parameters, request.env});
    Examination examination{.findings = planned.findings};
    if (planned.refusal) examination.findings.push_back(*planned.refusal);
    return examination;
  }

  static BenchmarkOutput read_output(const OutputRequest& request) { return read_runs(request); }

  static Samples samples() { return made_up_samples(); }
};

}  // namespace

FABRICGATE_PLUGIN(Hccl)
