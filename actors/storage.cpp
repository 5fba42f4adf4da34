#include "actors/storage.hpp"

namespace glidepath::actors {

// Short enough that an operator's command gets an answer before its client gives up.
Duration Storage::patience() const {
  return std::min(supervision_.config().safety.query_timeout, Seconds{8});
}

template <class Job>
void Storage::start(Job job) {
  busy_ = true;
  late_ = false;
  supervision_.after(patience(), StoreDeadline{{}, ++jobs_});
  supervision_.environment.on_disk_thread([job = std::move(job), &store = supervision_.environment.store,
                                           supervisor = supervision_.self->address()] {
    caf::anon_send(caf::actor_cast<SupervisorActor>(supervisor), job(store));
  });
}

void Storage::load() {
  if (busy_ || supervision_.controller.state_is_loaded()) return;
  loading_ = true;
  start([](cycle::Store& store) { return StateLoaded{{}, store.load()}; });
}

void Storage::write() {
  if (busy_) return;
  if (auto state = supervision_.controller.next_write()) {
    start([state = *std::move(state)](cycle::Store& store) { return StateWritten{{}, store.save(state)}; });
  }
}

void Storage::on_loaded(SourceResult<cycle::State> state) {
  busy_ = loading_ = false;
  supervision_.controller.record_load(std::move(state), supervision_.now());
}

bool Storage::on_written(const SourceResult<>& outcome) {
  busy_ = false;
  return supervision_.controller.record_write(outcome, supervision_.now());
}

void Storage::on_deadline(Count job) {
  if (!busy_ || job != jobs_) return;
  late_ = true;
  supervision_.controller.record_stalled_store(patience(), supervision_.now());
}

}  // namespace glidepath::actors
