// Linux grants more memory than it has, and kills the process when the pages are touched.
#pragma once

#include <cstdint>

namespace isobit::plugin {

// Throws if the machine cannot back so many more bytes.
void require_host_memory(uint64_t bytes);

}  // namespace isobit::plugin
