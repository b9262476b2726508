#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "workflow/aicr/snapshot.hpp"
#include "workflow/detect/inventory.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_detect(const Invocation& invocation) {
  const plan::Request request = read_request(invocation, false);
  const auto snapshot = invocation.arguments.text("snapshot");
  if (snapshot && invocation.arguments.has("root")) refuse_option("snapshot", "it cannot be given with --root");
  Document document = snapshot ? workflow::detect_in_snapshot(request, *snapshot)
                               : workflow::detect(request, invocation.arguments.text("root"));
  document.result.add(request.recipe.notes);
  return reply_with(invocation, std::move(document));
}

}  // namespace

CliCommand detect_command() {
  return {.name = "detect",
          .summary = "Say which fabric this node has, and why",
          .example = "fabricgate detect --root captured/gpu07",
          .options = {"root", "fabric", "recipe", "nics", "platforms"},
          .own_options = {{"snapshot", "FILE", "read an AICR snapshot in place of this machine"}},
          .perform = perform_detect};
}

}  // namespace fabricgate::cli
