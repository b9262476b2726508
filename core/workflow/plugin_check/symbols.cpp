#include <link.h>

#include <cstring>

#include "base/files.hpp"
#include "config/plugins/loader.hpp"
#include "fabricgate/text.hpp"
#include "workflow/plugin_check/tests.hpp"

namespace fabricgate::workflow::conformance {
namespace {

constexpr std::size_t largest_library = std::size_t{1} << 30U;
constexpr std::size_t most_named = 5;

// Reads one entry of an ELF table. Returns a zeroed entry if the entry lies outside the file.
template <class Entry>
Entry entry_at(std::string_view file, std::uint64_t table, std::uint64_t index = 0) {
  Entry entry{};
  if (table <= file.size() && index < (file.size() - table) / sizeof(Entry))
    std::memcpy(&entry, file.data() + table + index * sizeof(Entry), sizeof(Entry));
  return entry;
}

// The symbols that `nm -D --defined-only` prints.
std::vector<std::string> exported_symbols(const std::string& file, const ElfW(Ehdr) & header) {
  std::vector<std::string> names;
  for (std::size_t number = 0; number < header.e_shnum; ++number) {
    const auto section = entry_at<ElfW(Shdr)>(file, header.e_shoff, number);
    if (section.sh_type != SHT_DYNSYM || section.sh_size > file.size()) continue;
    const auto strings = entry_at<ElfW(Shdr)>(file, header.e_shoff, section.sh_link);
    for (std::size_t index = 1; index < section.sh_size / sizeof(ElfW(Sym)); ++index) {
      const auto symbol = entry_at<ElfW(Sym)>(file, section.sh_offset, index);
      const auto type = ELF64_ST_TYPE(symbol.st_info);
      if (symbol.st_shndx == SHN_UNDEF || type == STT_SECTION || type == STT_FILE) continue;
      names.emplace_back(file.c_str() + std::min<std::uint64_t>(strings.sh_offset + symbol.st_name, file.size()));
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> string_literals(const std::string& path) {
  const std::string file = read_file(path, largest_library);
  const auto header = entry_at<ElfW(Ehdr)>(file, 0);
  std::vector<std::string> literals;
  for (std::size_t number = 0; number < header.e_shnum; ++number) {
    const auto section = entry_at<ElfW(Shdr)>(file, header.e_shoff, number);
    const bool read_only = (section.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC;
    if (section.sh_type != SHT_PROGBITS || !read_only || section.sh_offset > file.size()) continue;
    const std::string_view data = std::string_view(file).substr(section.sh_offset, section.sh_size);
    std::ranges::move(split(data, std::string_view("\0", 1)), std::back_inserter(literals));
  }
  return literals;
}

bool test_symbols(const std::string& path, PluginTest& test) {
  const std::string file = read_file(path, largest_library);
  if (!file.starts_with(ELFMAG)) {
    test.skip("it is not an ELF file");
    return true;
  }
  std::vector<std::string> others = exported_symbols(file, entry_at<ElfW(Ehdr)>(file, 0));
  if (std::erase(others, config::entry_symbol) == 0) {
    test.fail("symbols", std::string("it does not export ") + config::entry_symbol,
              "End one source file with FABRICGATE_PLUGIN(...), or in C define that function.");
    return false;
  }
  if (others.empty()) return true;
  const std::size_t count = others.size();
  others.resize(std::min(count, most_named));
  test.fail("symbols", "it exports " + counted(count, "symbol") + " besides " + config::entry_symbol + ": " +
                           join(others) + (count > most_named ? ", ..." : ""));
  return true;
}

}  // namespace fabricgate::workflow::conformance
