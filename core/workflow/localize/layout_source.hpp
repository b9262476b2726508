#pragma once

#include "cluster/launchers/launcher.hpp"
#include "model/localization.hpp"

namespace fabricgate::workflow {

// Where the layout of the switches comes from. With `none`, a resumed search keeps the earlier layout.
struct LayoutSource {
  enum class Kind { none, file, slurm, kubernetes, cliques };
  Kind kind = Kind::none;
  std::string path;                 // the topology file, for Kind::file
  std::string name;                 // one of that file's topologies
  std::vector<std::string> labels;  // the Kubernetes node labels that name the switches
};

// Reads the layout if its source is a file. Call this before `with_agents` catches signals, so that a signal ends a
// read that blocks.
std::optional<Layout> layout_in_file(const LayoutSource& source);
// Asks the scheduler for the layout, if that is its source.
std::optional<Layout> layout_from_scheduler(const LayoutSource& source, cluster::Launcher& launcher,
                                            const cluster::Roster& roster);

}  // namespace fabricgate::workflow
