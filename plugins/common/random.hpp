// The random ops, as passes.
#pragma once

#include "plugins/common/pass_builder.hpp"

namespace isobit::plugin {

template <Map map>
void read_random(PassBuilder& passes) {
  Pass& pass = passes.add_in_c_order(map, {}, passes.output());
  pass.seed = static_cast<uint64_t>(passes.request().integers("seed")[0]);
  pass.start = place_in_stream(pass.output.dtype,
                               static_cast<uint64_t>(passes.request().integers("offset")[0]));
}

}  // namespace isobit::plugin
