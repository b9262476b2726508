// The files that a command writes under --out, apart from the raw evidence.
#pragma once

#include "model/stored/document.hpp"

namespace fabricgate::workflow {

// Writes result.json, and also sweep.csv for a sweep or healthy.txt for a search that has not ended in an error. Throws
// Error "output.unwritable".
void save_document(const std::string& out, const Document& document);

}  // namespace fabricgate::workflow
