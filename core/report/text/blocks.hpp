// Lays out the blocks of a description for a terminal.
#pragma once

#include "report/description/description.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

// Appends to `text`, after a blank line if the kind of block calls for one.
void append_block(const Block& block, const Palette& palette, std::string& text);

// "Label: value" for each line, as under a finding. Quoted lines are indented instead of labelled.
std::string text_details(const std::vector<Field>& fields, const Palette& palette);

// The colour of a verdict, a severity, a test's outcome or a node's class.
Tone tone_of(std::string_view status);

}  // namespace fabricgate::report
