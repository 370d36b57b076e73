// The elementwise ops and the moves, as passes of a few simple kinds.
#pragma once

#include <isobit/plugin.hpp>
#include <optional>
#include <string>
#include <vector>

#include "plugins/common/maps.h"
#include "plugins/common/stream.h"
#include "plugins/common/walk.h"

namespace isobit::plugin {

// Where in a launch's arguments some elements start.
struct Slot {
  static constexpr int workspace = -1;
  static constexpr int output = -2;
  static constexpr int output_at(int index) { return output - index; }

  int buffer = output;  // An input's index, or one of the above.
  int64_t offset = 0;   // In bytes.

  [[nodiscard]] isobit_binding bind(const isobit_arguments& arguments) const {
    const isobit_binding base = buffer <= output      ? arguments.outputs[output - buffer]
                                : buffer == workspace ? arguments.workspace
                                                      : arguments.inputs[buffer];
    return {base.memory, base.offset + static_cast<uint64_t>(offset)};
  }
};

struct Elements {
  Slot slot;
  Dtype dtype;
  Walk walk;
};

// Element i of the output comes from element i of each input.
struct Pass {
  Map map;
  int64_t count;
  std::vector<Elements> inputs;
  Elements output;
  bool saturate = false;  // Of a cast.
  uint64_t keep = 0;      // Of a mask.
  uint64_t flip = 0;
  // The second input of a take holds indices below `limit`, which add a step along this walk.
  Walk taken{};
  int64_t limit = 0;
  uint64_t seed = 0;
  StreamPlace start{};  // Of the first random element.

  [[nodiscard]] bool is_random() const {
    return map >= MAP_RANDOM_BITS && map <= MAP_RANDOM_NORMAL;
  }
};

// An error that depends on the data.
struct Fault {
  int64_t offset;  // Of its record, in the workspace.
  int64_t words;
  isobit_status status;
  std::string before;  // The message, around the index.
  std::string after;
  int64_t divisor;  // The index is the pass's element / divisor % modulus.
  int64_t modulus;

  // Throws if the record holds a failure.
  void raise(std::span<const uint32_t> record) const;
};

// The passes run in order.
struct Elementwise {
  std::vector<Pass> passes;
  uint64_t workspace_bytes = 0;
  std::optional<Fault> fault;
};

// Nothing if the op is of another kind.
std::optional<Elementwise> read_elementwise(const Request& request);

}  // namespace isobit::plugin
