// The random ops. They have no inputs, so their seeds and offsets are what varies.
#include "conformance/cases/families.hpp"

namespace isobit::conformance {

void add_random_cases(CaseList& list) {
  constexpr uint64_t seed = 0xF1E2D3C4B5A69788;
  const auto add = [&](const std::string& label, const Shape& shape, uint64_t offset) -> Case& {
    Case& added = list.add(label, {}, {{"shape", shape}, {"seed", seed}, {"offset", offset}});
    added.batched_inputs = 0;
    return added;
  };
  list.add("defaults", {}, {{"shape", {3, 5, 7}}}).suits_fast = true;
  list.add("last-seed", {}, {{"shape", {37}}, {"seed", UINT64_MAX}});
  add("scalar", {}, 3);
  add("empty", {3, 0}, 1);
  add("long", {9001}, 0);
  for (const uint64_t offset : {1, 2, 3, 4})
    add("offset-" + std::to_string(offset), {offset == 1 ? 4500 : 70}, offset);
  // The counter carries into its second word, from blocks of two elements and from those of four.
  add("carry-33", {150}, (uint64_t{1} << 33) - 37);
  add("carry-34", {150}, (uint64_t{1} << 34) - 37);
  add("past-2-to-the-64", {150}, UINT64_MAX - 36);
  add("last-offset", {9}, UINT64_MAX);
  list.add_placements("long", [&](const std::string& label) -> Case& {
    return add(label, {label.ends_with("shifted") ? 120 : 30, 5, 7}, 8);
  });
  // With the seed 0, the last word of these blocks is 4, and 2^32 - 2.
  const int64_t per_block = list.dtype() == ISOBIT_F64 ? 2 : 4;
  list.add("low-word", {}, {{"shape", {4}}, {"offset", 510806699 * per_block}});
  list.add("high-word", {}, {{"shape", {4}}, {"offset", 279354704 * per_block}});
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    const Shape shape = random_shape(random, 4, 1500);
    const uint64_t offset = random.next();
    return list.add(label, {}, {{"shape", shape}, {"seed", random.next()}, {"offset", offset}});
  });
  if (!list.is_thorough() && element_bytes(list.dtype()) != 4) return;
  add("threads", {split_elements}, 3).property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern&) -> Case& {
    return add(label, {21, 15}, 6);
  });
}

}  // namespace isobit::conformance
