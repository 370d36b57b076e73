#include "plugins/gpu/limits.hpp"

#include "plugins/common/options.hpp"

namespace isobit::gpu {
namespace {

bool keep_feature(const Options& options, const std::string& key, bool present) {
  const bool wanted = plugin::flag_option(options, key, present);
  if (wanted && !present) {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                key + " is true, but this device lacks that or f32 subnormals");
  }
  return wanted;
}

}  // namespace

Limits Limits::with(Build build) const {
  Limits limits = *this;
  limits.f64 = build.f64;
  limits.group_size = build.group_size;
  return limits;
}

void Limits::fit_memory(uint64_t total_bytes, uint64_t largest_buffer) {
  workspace_bytes = static_cast<int64_t>(
      std::min({static_cast<uint64_t>(workspace_bytes), total_bytes / 8, largest_buffer}));
}

void Limits::apply(const Options& options) {
  const auto lower = [&](int64_t& limit, const std::string& key, int64_t least) {
    limit = std::min(limit, plugin::integer_option(options, key, least, limit));
  };
  lower(workspace_bytes, "workspace_limit", 1 << 16);
  lower(most_groups, "grid_limit", 1);
  lower(group_size, "group_limit", 1);
  if (const auto chosen = options.find("route"); chosen != options.end()) route = chosen->second;
  if (route != "auto" && route != "wide" && route != "tiles" && route != "residues") {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                "route is " + route + ", but must be auto, wide, tiles or residues");
  }
  byte_sums = plugin::flag_option(options, "byte_sums", true) && byte_sums;
  subnormals = keep_feature(options, "subnormals", subnormals);
  f64 = keep_feature(options, "f64", f64 && subnormals);
}

std::vector<Build> Limits::builds() const {
  std::vector<Build> fitting;
  for (const bool with_f64 : {true, false}) {
    if (with_f64 && !f64) continue;
    for (int64_t size = Build().group_size; size > 0; size /= 4) {
      if (size <= group_size) fitting.push_back({with_f64, size});
    }
  }
  return fitting;
}

void refuse_unknown_options(const Options& options) {
  plugin::refuse_options_but(options, {"f64", "subnormals", "group_limit", "grid_limit",
                                       "workspace_limit", "route", "byte_sums"});
}

void check_allocation(uint64_t bytes, uint64_t largest_buffer) {
  if (bytes <= largest_buffer) return;
  throw Error(ISOBIT_OUT_OF_MEMORY, "cannot allocate " + std::to_string(bytes) +
                                        " bytes: the device allows " +
                                        std::to_string(largest_buffer) + " in one buffer");
}

}  // namespace isobit::gpu
