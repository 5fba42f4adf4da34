#include "cli/import.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "migrate/import/import.hpp"
#include "migrate/import/xml.hpp"

namespace glidepath::cli {
namespace {

/// From a pipe too. Stops one byte beyond the limit, which is enough to be refused.
Result<std::string> read_input(const std::string& name) {
  const Descriptor file(name == "-" ? ::dup(STDIN_FILENO) : ::open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail("cannot read {}: {}", name, last_error());
  std::string text(importer::largest_xml + 1, '\0');
  std::size_t size = 0;
  while (size < text.size()) {
    const auto count = ::read(file.get(), &text[size], text.size() - size);
    if (count < 0) return fail("cannot read {}: {}", name, last_error());
    if (count == 0) break;
    size += static_cast<std::size_t>(count);
  }
  text.resize(size);
  return text;
}

Result<> check_instances(const std::vector<std::string>& names) {
  const auto is_host = [](const std::string& name) { return is_name(name, "._-"); };
  if (names.empty()) return {};
  if (names.size() == 2 && std::ranges::all_of(names, is_host) && !equal_ignoring_case(names[0], names[1]))
    return {};
  return fail("--instances needs two different host names, such as fe1.example.org,fe2.example.org");
}

struct ImportedFile {
  std::string file;
  std::string xml;
  importer::Imported imported;
};

Result<ImportedFile> import_text(const std::string& file, const std::string& xml,
                                 const importer::Options& options) {
  auto imported = importer::import_frontend(xml, options);
  if (!imported) return fail("{}:{}", file, imported.error());
  return ImportedFile{file, xml, *std::move(imported)};
}

/// Of two files, in either order, the master's is imported.
Result<ImportedFile> import_files(const ImportRequest& request, importer::Options options) {
  const auto import_alone = [&](const std::string& file) {
    return read_input(file).and_then([&](const std::string& xml) { return import_text(file, xml, options); });
  };
  auto master = import_alone(request.file);
  if (!master || request.other_file.empty()) return master;
  auto slave = import_alone(request.other_file);
  if (!slave) return slave;
  if (master->imported.as_slave) std::swap(master, slave);
  if (master->imported.as_slave || !slave->imported.as_slave)
    return fail("of two files, exactly one must be a slave's, with <high_availability enabled=\"True\">");
  options.slave = slave->imported.as_slave;
  return import_text(master->file, master->xml, options);
}

}  // namespace

ExitCode import_file(const ImportRequest& request) {
  importer::Options options{.plain = request.plain, .policy = request.policy, .instances = request.instances};
  if (!request.release.empty())
    options.release = request.release == "3.11" ? importer::Release::v3_11 : importer::Release::v3_10;
  if (!request.home.empty()) options.home = std::filesystem::absolute(Path(request.home) / "").parent_path();

  const auto input =
      check_instances(request.instances).and_then([&] { return import_files(request, options); });
  if (!input) {
    give_up(input.error());
    return bad_usage;
  }
  const auto& imported = input->imported;
  std::cout << imported.yaml << std::flush;

  int unresolved = 0;
  for (const auto& note : imported.notes) {
    std::cerr << fmt::format("{}: {}:{}: {}\n", note.weight, printable(input->file), note.lines.front(),
                             note.message());
    if (note.weight == importer::Note::Weight::unresolved) ++unresolved;
  }
  if (unresolved > 0) {
    std::cerr << fmt::format(
        "The YAML lists {} under `unresolved`, and is refused until that list is empty.\n",
        unresolved == 1 ? "1 item" : fmt::format("{} items", unresolved));
  }
  return success;
}

}  // namespace glidepath::cli
