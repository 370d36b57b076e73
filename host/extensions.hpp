// The extensions that a plugin has.
#pragma once

#include <isobit/extensions/cycles.h>
#include <isobit/extensions/graphs.h>
#include <isobit/extensions/native.h>
#include <isobit/extensions/queues.h>
#include <isobit/extensions/recovery.h>
#include <isobit/extensions/routines.h>
#include <isobit/plugin.h>

namespace isobit::host {

// A table is all zero where the plugin lacks it.
struct Extensions {
  // Throws if a table lacks a function that it requires.
  explicit Extensions(const isobit_plugin& table);

  isobit_queues_extension queues;
  isobit_graphs_extension graphs;
  isobit_native_extension native;
  isobit_routines_extension routines;
  isobit_recovery_extension recovery;
  isobit_cycles_extension cycles;
};

}  // namespace isobit::host
