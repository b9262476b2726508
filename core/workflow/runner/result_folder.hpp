// The files that a command writes under --out, apart from the raw evidence.
#pragma once

#include "model/stored/document.hpp"

namespace fabricgate::workflow {

// Renames an earlier result.json to result.previous.json, so that it is never mistaken for this command's result.
void retire_result(const std::string& out);

// Writes result.json, and also sweep.csv for a sweep or healthy.txt for a search. Throws Error "output.unwritable".
void save_document(const std::string& out, const Document& document);

}  // namespace fabricgate::workflow
