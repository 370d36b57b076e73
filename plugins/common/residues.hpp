// Choosing the moduli of a product by residues. plugins/common/residues.h has its steps.
#pragma once

#include <isobit/cpp/layout.hpp>

#include "plugins/common/moduli.h"

namespace isobit::plugin {

// As many as leave at most about one output in 1000 undecided on bell-shaped inputs. The count
// changes no bit.
int64_t moduli_needed(Dtype dtype, Dtype out_dtype, int64_t terms);

// `count` is from 4 to MOST_SHORT_MODULI, or for f64 to MOST_MODULI.
Moduli make_moduli(Dtype dtype, int64_t count, int64_t terms);

}  // namespace isobit::plugin
