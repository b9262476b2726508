#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

namespace fabricgate::inline base {

// Throws Error "input.unreadable", also when the file is longer than `limit`.
std::string read_file(const std::string& path, std::size_t limit);

// At any depth. It throws as `read_file` does.
std::set<std::string> files_under(const std::string& folder);

// These throw Error "output.unwritable".
void make_folder(const std::string& path);
void append_to_file(const std::string& path, std::string_view text);
void rename_file(const std::string& from, const std::string& to);
// Whatever happens, the path holds either its earlier content or all of the text.
void replace_file(const std::string& path, std::string_view text);

// False, with errno set, if not all of it was written.
bool write_all(int descriptor, std::string_view text);

}  // namespace fabricgate::inline base
