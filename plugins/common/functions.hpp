// The elementary functions, as passes.
#pragma once

#include <isobit/arithmetic/functions/function.h>

#include "plugins/common/pass_builder.hpp"

namespace isobit::plugin {

// The pass's map is MAP_FUNCTION plus the function's code.
template <int function>
void read_function(PassBuilder& passes) {
  constexpr auto map = static_cast<Map>(MAP_FUNCTION + function);
  // Every input of the narrower dtypes has been tried, and a GPU is slow to fetch a fault's record.
  if (passes.output().dtype != ISOBIT_F64) {
    passes.add(map, passes.inputs(), passes.output());
    return;
  }
  passes.add_failing(map, passes.inputs(), passes.output(),
                     {.status = ISOBIT_NUMERICAL,
                      .before = "480 bits do not decide how to round the element at index ",
                      .after = "; please report its value",
                      .divisor = 1,
                      .modulus = element_count(passes.request().output())});
}

}  // namespace isobit::plugin
