// The launch plan of a Fourier transform.
#pragma once

#include "plugins/gpu/fourier_tables.hpp"
#include "plugins/gpu/plan.hpp"

namespace isobit::gpu {

Plan plan_fourier(const plugin::Fourier& problem, const DeviceTables& tables, const Limits& limits);

}  // namespace isobit::gpu
