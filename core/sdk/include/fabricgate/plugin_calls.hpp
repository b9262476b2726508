// Compile-time checks on a plugin's struct. Its functions are found by name, so without these checks a misspelt one
// would compile and never be called. plugin.hpp includes this header; a plugin does not need to.
#pragma once

#include <concepts>

#include "fabricgate/audit.hpp"
#include "fabricgate/benchmark.hpp"
#include "fabricgate/evidence.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/pod.hpp"
#include "fabricgate/samples.hpp"

namespace fabricgate::detail {

template <class T, class... Types>
concept one_of = (std::same_as<T, Types> || ...);

template <class T>
concept sdk_reply = one_of<T, Description, Detection, Workload, Assessment, Examination, Audit, BenchmarkCommand,
                           BenchmarkOutput, Samples, PodAdditions>;

// Besides the SDK's reply type, a plugin's function may return raw JSON, or a plugin-defined struct with the reply's
// fields.
template <class T, class Reply>
concept encodes_as = one_of<std::remove_cvref_t<T>, Reply, std::optional<Reply>, Json> ||
                     (!sdk_reply<std::remove_cvref_t<T>> && requires { std::remove_cvref_t<T>::field_names; });

// has_NAME<Fabric> is true if the struct has a static function NAME that takes the request and returns the reply.
#define FABRICGATE_DEFINE_HAS(name, Reply, ...) \
  template <class Fabric>                       \
  concept has_##name = encodes_as<decltype(Fabric::name(__VA_ARGS__)), Reply>;

FABRICGATE_DEFINE_HAS(describe, Description, )
FABRICGATE_DEFINE_HAS(detect, Detection, std::declval<DetectRequest>())
FABRICGATE_DEFINE_HAS(workload, Workload, std::declval<WorkloadRequest>())
FABRICGATE_DEFINE_HAS(assess, Assessment, std::declval<Evidence>())
FABRICGATE_DEFINE_HAS(examine, Examination, std::declval<ExamineRequest>())
FABRICGATE_DEFINE_HAS(audit, Audit, std::declval<AuditRequest>(), std::declval<ReadInput>())
FABRICGATE_DEFINE_HAS(command, BenchmarkCommand, std::declval<CommandRequest>())
FABRICGATE_DEFINE_HAS(read_output, BenchmarkOutput, std::declval<OutputRequest>())
FABRICGATE_DEFINE_HAS(samples, Samples, )
FABRICGATE_DEFINE_HAS(pod_additions, PodAdditions, std::declval<PodRequest>())
#undef FABRICGATE_DEFINE_HAS

template <class Fabric>
constexpr void check_signatures() {
  static_assert(has_describe<Fabric>, "fabricgate: a plugin needs `static Description describe()`");
#define FABRICGATE_SIGNATURE(name, signature)             \
  static_assert(                                          \
      has_##name<Fabric> || !requires { &Fabric::name; }, \
      "fabricgate: `" #name "` must be declared as `static " signature "`")
  FABRICGATE_SIGNATURE(detect, "Detection detect(const DetectRequest&)");
  FABRICGATE_SIGNATURE(workload, "Workload workload(const WorkloadRequest&)");
  FABRICGATE_SIGNATURE(assess, "Assessment assess(const Evidence&)");
  FABRICGATE_SIGNATURE(examine, "Examination examine(const ExamineRequest&)");
  FABRICGATE_SIGNATURE(audit, "Audit audit(const AuditRequest&, const ReadInput&)");
  FABRICGATE_SIGNATURE(command, "BenchmarkCommand command(const CommandRequest&)");
  FABRICGATE_SIGNATURE(read_output, "BenchmarkOutput read_output(const OutputRequest&)");
  FABRICGATE_SIGNATURE(samples, "Samples samples()");
  FABRICGATE_SIGNATURE(pod_additions, "PodAdditions pod_additions(const PodRequest&)");
#undef FABRICGATE_SIGNATURE
}

// C++20 cannot list a struct's members, so this macro tests for likely misspellings. A misspelt name is an error only
// if the function has the call's parameters and return type, and the correct name is missing, so a helper function
// cannot trigger the error. fabricgate_add_plugin() also searches the source for these signatures, and warns about any
// other name.
#define FABRICGATE_TYPO(name, typo)                          \
  static_assert(                                             \
      !requires(const Request&... request) {                 \
        { Fabric::typo(request...) } -> std::same_as<Reply>; \
      }, "fabricgate: `" #typo "` is never called; did you mean `" #name "`?");
#define FABRICGATE_FOUR_TYPOS(name, a, b, c, d) \
  FABRICGATE_TYPO(name, a) FABRICGATE_TYPO(name, b) FABRICGATE_TYPO(name, c) FABRICGATE_TYPO(name, d)
#define FABRICGATE_TYPOS(name, a, b, c, d, e, f, g, h, i, j, k, l) \
  FABRICGATE_FOUR_TYPOS(name, a, b, c, d)                          \
  FABRICGATE_FOUR_TYPOS(name, e, f, g, h) FABRICGATE_FOUR_TYPOS(name, i, j, k, l)

template <class Fabric, class Reply, class... Request>
constexpr void reject_typos() {
  if constexpr (std::same_as<Reply, Detection>) {
    FABRICGATE_TYPOS(detect, Detect, detects, detection, dtect, deect, detct, detet, detec, detcet, detetc, dectect,
                     dettect)
  } else if constexpr (std::same_as<Reply, Workload>) {
    FABRICGATE_TYPOS(workload, Workload, workloads, work_load, workLoad, wrkload, wokload, worload, workoad, worklad,
                     worklod, wrokload, worklaod)
  } else if constexpr (std::same_as<Reply, Assessment>) {
    FABRICGATE_TYPOS(assess, Assess, assesses, assessment, asses, asess, ases, assss, asssess, assesss, asesss, access,
                     assest)
  } else if constexpr (std::same_as<Reply, Examination>) {
    FABRICGATE_TYPOS(examine, Examine, examines, examination, examin, exmine, exaine, examne, examie, eamine, exmaine,
                     examien, examime)
  } else if constexpr (std::same_as<Reply, Audit>) {
    FABRICGATE_TYPOS(audit, audits, adit, auit, audt, audi, udit, aduit, auidt, audti, auddit, auditt, audet)
  } else if constexpr (std::same_as<Reply, BenchmarkCommand>) {
    FABRICGATE_TYPOS(command, Command, commands, benchmark_command, comand, cmmand, commnd, commad, comman, commmand,
                     commnad, comamnd, commend)
  } else if constexpr (std::same_as<Reply, BenchmarkOutput>) {
    FABRICGATE_TYPOS(read_output, ReadOutput, readOutput, readoutput, read_outputs, read_ouput, read_outut, read_outpt,
                     read_outpu, read_otput, read_ouptut, read_outptu, red_output)
  } else if constexpr (std::same_as<Reply, PodAdditions>) {
    FABRICGATE_TYPOS(pod_additions, pod, pods, additions, pod_addition, podAdditions, podadditions, pod_aditions,
                     pod_addtions, pod_additons, pod_addittions, pods_additions, add_to_pod)
  } else {
    FABRICGATE_TYPOS(samples, sample, smples, saples, samles, sampes, sampls, smaples, sampels, samlpes, sampless,
                     sammples, examples)
  }
}
#undef FABRICGATE_TYPOS
#undef FABRICGATE_FOUR_TYPOS
#undef FABRICGATE_TYPO

template <class Fabric>
constexpr void check_calls() {
  check_signatures<Fabric>();
  if constexpr (!has_detect<Fabric>) reject_typos<Fabric, Detection, DetectRequest>();
  if constexpr (!has_workload<Fabric>) reject_typos<Fabric, Workload, WorkloadRequest>();
  if constexpr (!has_assess<Fabric>) reject_typos<Fabric, Assessment, Evidence>();
  if constexpr (!has_examine<Fabric>) reject_typos<Fabric, Examination, ExamineRequest>();
  if constexpr (!has_audit<Fabric>) reject_typos<Fabric, Audit, AuditRequest, ReadInput>();
  if constexpr (!has_command<Fabric>) reject_typos<Fabric, BenchmarkCommand, CommandRequest>();
  if constexpr (!has_read_output<Fabric>) reject_typos<Fabric, BenchmarkOutput, OutputRequest>();
  if constexpr (!has_samples<Fabric>) reject_typos<Fabric, Samples>();
  if constexpr (!has_pod_additions<Fabric>) reject_typos<Fabric, PodAdditions, PodRequest>();
}

}  // namespace fabricgate::detail
