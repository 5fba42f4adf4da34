#include "actors/spent_files.hpp"

#include "cycle/spent_file.hpp"

namespace glidepath::actors {

void SpentFiles::read() {
  std::set<Path> paths;
  for (const auto& tier : supervision_.config().tiers) {
    if (tier.budget && tier.budget->spent_file) paths.insert(*tier.budget->spent_file);
  }
  if (paths.empty() || std::exchange(reading_, true)) return;
  supervision_.environment.on_credential_thread([paths, supervisor = supervision_.self->address()] {
    SpentFilesRead read;
    for (const auto& path : paths) read.figures.emplace(path, cycle::read_spent_file(path));
    caf::anon_send(caf::actor_cast<SupervisorActor>(supervisor), std::move(read));
  });
}

void SpentFiles::on_read(const SpentFilesRead& read) {
  reading_ = false;
  for (const auto& [path, figure] : read.figures) supervision_.controller.record_spent_file(path, figure);
}

}  // namespace glidepath::actors
