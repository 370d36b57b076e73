// FFTW is under the GPL. So it is loaded by name: nothing links it, and the bundle leaves it out.
#pragma once

#include <functional>

#include "tools/bench/peer.hpp"

namespace isobit::bench {

// Plans an fft or an rfft with FFTW_MEASURE, which overwrites both arrays. Throws if there is no
// FFTW.
std::function<void()> plan_with_fftw(const Workload& work, int threads, void* input, void* output);

}  // namespace isobit::bench
