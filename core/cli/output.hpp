// The last step of a command: turns its document into the text to print.
#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

// Completes the result with Invocation::finalise, and renders the document in the format that was asked for.
Reply reply_with(const Invocation& invocation, Document document);
// Like reply_with, but first saves the document in the --out folder, if one was given.
Reply save_and_reply(const Invocation& invocation, Document document);
// Like reply_with, for a command that only prints information and judges nothing. Records the verdict `pass`.
Reply reply_with_listing(const Invocation& invocation, Document document);

// The two halves of save_and_reply. A failure to save becomes a finding, so that the measurement is still printed.
void finalise_and_save(const Invocation& invocation, Document& document);
Reply print_finalised(const Invocation& invocation, Document document);

// Writes the file of --textfile, if one was given. A failure becomes a finding.
void write_textfile(const Invocation& invocation, Document& document);
// Replaces the file atomically, as node_exporter requires. Throws Error "output.unwritable".
void write_metrics(const std::string& path, const Document& document);
// Renders the document in the format that was asked for, and writes no file.
std::string render_afresh(const Invocation& invocation, Document document);

// Returns the text for standard output. For a listing, such as `plugins list`, the findings go to standard error, so
// that the listing can be piped.
std::string render_stored(const Document& stored, const std::string& format, const report::Palette& palette);

}  // namespace fabricgate::cli
