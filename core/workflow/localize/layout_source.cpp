#include "workflow/localize/layout_source.hpp"

#include "workflow/localize/switches/layout.hpp"

namespace fabricgate::workflow {

std::optional<Layout> layout_in_file(const LayoutSource& source) {
  return source.kind == LayoutSource::Kind::file ? std::optional(read_layout(source.path, source.name)) : std::nullopt;
}

std::optional<Layout> layout_from_scheduler(const LayoutSource& source, cluster::Launcher& launcher,
                                            const cluster::Roster& roster) {
  if (source.kind == LayoutSource::Kind::slurm)
    return parse_slurm_layout(launcher.switch_listing(), "scontrol show topology");
  if (source.kind == LayoutSource::Kind::kubernetes) return layout_from_labels(roster.labels, source.labels);
  return std::nullopt;
}

}  // namespace fabricgate::workflow
