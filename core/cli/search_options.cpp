#include "cli/search_options.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/host_list.hpp"
#include "cli/launchers.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {

workflow::LayoutSource read_layout_source(const Arguments& arguments) {
  using Kind = workflow::LayoutSource::Kind;
  const std::string source = arguments.text("topology").value_or(arguments.has("topology-label") ? "kubernetes" : "");
  const std::string word = lower(trim(source));
  if (arguments.has("topology-label") && word != "kubernetes")
    refuse_option("topology-label", "it can be used only with --topology kubernetes");
  if ((word == "slurm" || word == "kubernetes") && word != launcher_name(arguments))
    refuse_option("topology", word + " needs --launcher " + word + "; with another launcher, give a file");
  if (arguments.has("topology-name") && (word.empty() || word == "slurm" || word == "kubernetes" || word == "cliques"))
    refuse_option("topology-name", "it needs --topology with the path of Slurm's topology.yaml");
  if (word == "slurm") return {.kind = Kind::slurm};
  if (word == "kubernetes") return {.kind = Kind::kubernetes, .labels = arguments.list("topology-label")};
  if (word == "cliques") return {.kind = Kind::cliques};
  return {.kind = source.empty() ? Kind::none : Kind::file,
          .path = source,
          .name = arguments.text("topology-name").value_or("")};
}

workflow::DrainOptions read_drain_options(const Arguments& arguments) {
  if (arguments.has("max-drain") && !arguments.has("drain")) refuse_option("max-drain", "it needs --drain");
  return {.enabled = arguments.has("drain"), .most_nodes = arguments.count("max-drain", max_hosts)};
}

workflow::ShowProgress announcer(const Arguments& arguments, const workflow::Session& session) {
  return [&](const std::string& step) {
    session.progress(step);
    // A batch job's log cannot redraw a progress line, so each round is printed on a line of its own.
    if (isatty(STDERR_FILENO) == 0 && !arguments.has("verbose"))
      write_all(STDERR_FILENO, report::printable(step) + "\n");
  };
}

}  // namespace fabricgate::cli
