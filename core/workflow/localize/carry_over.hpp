#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// Merges the earlier result into `now`. A node, a path or a switch keeps its earlier status until new evidence replaces
// it.
void carry_over(const Journal& journal, const Localization& earlier, Localization& now, Judgement& judgement);

}  // namespace fabricgate::workflow
