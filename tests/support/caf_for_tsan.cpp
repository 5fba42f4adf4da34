// Linked only into the ThreadSanitizer build. Debian's libcaf is not instrumented, so the sanitizer cannot
// see the atomic operations by which CAF orders threads, and would report messages as races. These
// definitions take the place of libcaf's and show it that order. No report is suppressed.

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <caf/scheduled_actor.hpp>

namespace {

/// libcaf's own definition of a member function, as a function that takes `this` first.
template <class Function>
Function* original(const char* symbol) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, symbol));
}

void* key_of(const caf::memory_managed* object) { return const_cast<caf::memory_managed*>(object); }

/// An actor runs on one thread at a time, so each of its turns comes after the one before.
struct Turn {
  explicit Turn(caf::scheduled_actor* of) : actor(of) { __tsan_acquire(actor); }
  ~Turn() { __tsan_release(actor); }
  caf::scheduled_actor* actor;
};

}  // namespace

namespace caf {

// ---- What a thread did before it sent a message comes before the message is handled, or dropped.

void scheduled_actor::enqueue(mailbox_element_ptr message, execution_unit* unit) {
  static auto* const call = original<void(scheduled_actor*, mailbox_element_ptr, execution_unit*)>(
      "_ZN3caf15scheduled_actor7enqueueESt10unique_ptrINS_15mailbox_elementENS_6detail8disposerEEPNS_"
      "14execution_unitE");
  __tsan_release(key_of(message.get()));
  call(this, std::move(message), unit);
}

bool scheduled_actor::activate(execution_unit* unit) {
  static auto* const call = original<bool(scheduled_actor*, execution_unit*)>(
      "_ZN3caf15scheduled_actor8activateEPNS_14execution_unitE");
  const Turn turn(this);
  return call(this, unit);
}

scheduled_actor::activation_result scheduled_actor::reactivate(mailbox_element& message) {
  static auto* const call = original<activation_result(scheduled_actor*, mailbox_element&)>(
      "_ZN3caf15scheduled_actor10reactivateERNS_15mailbox_elementE");
  const Turn turn(this);
  __tsan_acquire(key_of(&message));
  return call(this, message);
}

void memory_managed::request_deletion(bool) const noexcept {
  __tsan_acquire(key_of(this));
  delete this;
}

// ---- Each owner's use of an object comes before the last owner destroys it. Here the counts are
// instrumented.

void ref_counted::deref() const noexcept {
  if (--rc_ == 0) request_deletion(true);
}

void intrusive_ptr_release_weak(actor_control_block* actor) {
  if (--actor->weak_refs == 0) actor->block_dtor(actor);
}

void intrusive_ptr_release(actor_control_block* actor) {
  if (--actor->strong_refs > 0) return;
  actor->data_dtor(actor->get());
  intrusive_ptr_release_weak(actor);
}

}  // namespace caf
