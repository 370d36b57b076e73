// Cutting the lines of a scan into segments.
#pragma once

#include "plugins/common/problems.hpp"

namespace isobit::plugin {

// For about so many items, if the lines are long enough and the workspace stays small.
ScanParameters cut_scan(const Scan& scan, int64_t items);

// Of the first part of round 2.
int64_t block_items(const ScanParameters& scan);

inline uint64_t scan_workspace_bytes(const ScanParameters& scan) {
  return static_cast<uint64_t>(scan.lines * (scan.segments - 1) * scan.words) * sizeof(int64_t);
}

}  // namespace isobit::plugin
