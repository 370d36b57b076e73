// What a device can do, and the builds of the kernels that fit it.
#pragma once

#include <isobit/plugin.hpp>
#include <limits>
#include <string>
#include <vector>

namespace isobit::gpu {

// How the kernels are compiled.
struct Build {
  bool f64 = true;  // Without it they also withstand flushed subnormals.
  int64_t group_size = 256;

  auto operator<=>(const Build&) const = default;
  // Such as "f64_256".
  [[nodiscard]] std::string name() const {
    return (f64 ? "f64_" : "no_f64_") + std::to_string(group_size);
  }
};

// Rough rates of the whole device, in a microsecond; 0 where they are not known.
struct Speeds {
  double bytes = 0;
  double f64 = 0;         // Multiply-adds, as are the rest.
  double f64_matrix = 0;  // On the units that kernels/tiles.cl uses.
  double i8_matrix = 0;
};

struct Limits {
  bool f64 = true;
  bool subnormals = true;       // In f32.
  bool vendor_product = false;  // A library takes the place of `multiply` and `multiply_residues`.
  bool byte_sums = true;        // `multiply_residues` can leave each sum as a byte, not an i32.
  bool ring_tiles = false;      // The backend has that module, a quicker form of `tiles`.
  bool groups_meet = false;     // See GROUPS_MEET in kernels/device.h.
  int64_t group_size = 256;     // A plan takes this as it is, so it must be a Build's.
  int64_t local_bytes = std::numeric_limits<int64_t>::max();
  int64_t compute_units = 1;
  int64_t most_groups = (int64_t{1} << 31) - 1;  // In one launch.
  int64_t workspace_bytes = int64_t{2} << 30;    // That a product may use.
  Speeds speeds{};
  std::string route = "auto";  // Or that of products, where it applies: wide, tiles or residues.

  [[nodiscard]] Limits with(Build build) const;
  void fit_memory(uint64_t total_bytes, uint64_t largest_buffer);
  // The options workspace_limit, grid_limit, group_limit, byte_sums, f64 and subnormals can only
  // take away. It reads the option route too.
  void apply(const Options& options);
  // The best first, after `apply`.
  [[nodiscard]] std::vector<Build> builds() const;
};

// For a backend that takes all the options of Limits::apply.
void refuse_unknown_options(const Options& options);

void check_allocation(uint64_t bytes, uint64_t largest_buffer);

}  // namespace isobit::gpu
