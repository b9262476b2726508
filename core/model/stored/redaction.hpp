// Keeps secrets out of results, which users send to their suppliers.
#pragma once

#include "model/stored/document.hpp"

namespace fabricgate::inline model {

// Replaces with "..." each value that is not known to be safe: that of any variable but a fabric setting, and the
// arguments of --ssh-command. Also removes those values from any message that quotes them.
void redact(Document& document);

}  // namespace fabricgate::inline model
