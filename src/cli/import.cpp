#include "cli/import.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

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

}  // namespace

ExitCode import_file(const ImportRequest& request) {
  importer::Options options{.plain = request.plain, .policy = request.policy};
  if (!request.release.empty())
    options.release = request.release == "3.11" ? importer::Release::v3_11 : importer::Release::v3_10;
  if (!request.home.empty()) options.home = std::filesystem::absolute(Path(request.home) / "").parent_path();

  const auto imported = read_input(request.file).and_then([&](const std::string& xml) {
    return importer::import_frontend(xml, options).transform_error([&](const std::string& error) {
      return fmt::format("{}:{}", request.file, error);
    });
  });
  if (!imported) {
    give_up(imported.error());
    return bad_usage;
  }
  std::cout << imported->yaml << std::flush;

  int unresolved = 0;
  for (const auto& note : imported->notes) {
    std::cerr << fmt::format("{}: {}:{}: {}\n", note.weight, printable(request.file), note.lines.front(),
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
