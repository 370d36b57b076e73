/* The CPU plugin, but for ignoring every attribute: a device whose logits differ. */
#include <dlfcn.h>
#include <isobit/plugin.h>
#include <stddef.h>

static const isobit_plugin* cpu;

static isobit_status prepare(isobit_plugin_device* device, const isobit_request* request,
                             isobit_plugin_kernel** kernel, uint64_t* workspace_bytes) {
  isobit_request plain = *request;
  plain.attribute_count = 0;
  return cpu->prepare(device, &plain, kernel, workspace_bytes);
}

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  typedef const isobit_plugin* (*Entry)(const isobit_host* host);
  static isobit_plugin table;
  void* const library = dlopen(CPU_PLUGIN, RTLD_NOW);
  cpu = library == NULL ? NULL : ((Entry)dlsym(library, "isobit_plugin_entry"))(host);
  if (cpu == NULL) return NULL;
  table = *cpu;
  table.name = "careless";
  table.prepare = prepare;
  return &table;
}
