// Puts aside what earlier commands left under --out, so that it is neither lost nor taken for this command's output.
#pragma once

#include <string>
#include <vector>

namespace fabricgate::workflow {

// Moves result.json, healthy.txt, sweep.csv and acceptance.html to a new folder `out`/earlier/NUMBER, and makes
// result.previous.json a copy of that result. A file among `inputs`, which this command has yet to read, is copied
// instead of moved. Throws Error "output.unwritable".
void retire_outputs(const std::string& out, const std::vector<std::string>& inputs);

// Copies the file `out`/`name`, if there is one, to a new folder under `out`/earlier. Call it before replacing the
// file.
void keep_earlier_copy(const std::string& out, const std::string& name);

}  // namespace fabricgate::workflow
