#include "host/extensions.hpp"

#include "host/errors.hpp"
#include "host/plugin.hpp"

namespace isobit::host {
namespace {

template <class Table, class... Functions>
Table find_whole(const isobit_plugin& plugin, const char* name, uint32_t version,
                 Functions Table::*... required) {
  const auto found = find_extension<Table>(plugin, name, version);
  if (found.size != 0 && ((found.*required == nullptr) || ...)) {
    fail(ISOBIT_INTERNAL, "its extension {} of {} bytes lacks a required function", name,
         found.size);
  }
  return found;
}

using Queues = isobit_queues_extension;
using Graphs = isobit_graphs_extension;
using Native = isobit_native_extension;
using Routines = isobit_routines_extension;

}  // namespace

Extensions::Extensions(const isobit_plugin& table)
    : queues(find_whole(table, ISOBIT_QUEUES_EXTENSION, ISOBIT_QUEUES_VERSION, &Queues::create,
                        &Queues::destroy, &Queues::allocate_pinned, &Queues::release_pinned,
                        &Queues::write, &Queues::read, &Queues::copy, &Queues::record,
                        &Queues::wait, &Queues::poll, &Queues::release_event,
                        &Queues::leaves_record, &Queues::read_record)),
      graphs(find_whole(table, ISOBIT_GRAPHS_EXTENSION, ISOBIT_GRAPHS_VERSION, &Graphs::create,
                        &Graphs::launch, &Graphs::destroy)),
      native(find_whole(table, ISOBIT_NATIVE_EXTENSION, ISOBIT_NATIVE_VERSION, &Native::describe,
                        &Native::wrap_memory, &Native::unwrap_memory, &Native::memory_handle)),
      routines(find_whole(table, ISOBIT_ROUTINES_EXTENSION, ISOBIT_ROUTINES_VERSION,
                          &Routines::build, &Routines::launch, &Routines::destroy)),
      recovery(find_whole(table, ISOBIT_RECOVERY_EXTENSION, ISOBIT_RECOVERY_VERSION,
                          &isobit_recovery_extension::recover)),
      cycles(find_whole(table, ISOBIT_CYCLES_EXTENSION, ISOBIT_CYCLES_VERSION,
                        &isobit_cycles_extension::count)) {
  if (queues.size != 0) return;
  native.wrap_queue = nullptr;
  native.queue_handle = nullptr;
}

}  // namespace isobit::host
