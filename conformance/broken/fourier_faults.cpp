// Plugins whose Fourier transforms are as accurate as the recipe, but are not the recipe.
#include <complex>
#include <numbers>

#include "conformance/broken/fault.hpp"

namespace isobit::broken {
namespace {

std::complex<float>& element_of(const Elements& tensor, int64_t index) {
  return *reinterpret_cast<std::complex<float>*>(tensor.address(index));
}

// By the definition, in f64.
void transform_directly(Launch& launch) {
  const Elements x = launch.input(0);
  const int64_t n = x.layout.shape[x.layout.rank - 1];
  for (int64_t index = 0; index < x.size(); ++index) {
    std::complex<double> sum;
    for (int64_t j = 0; j < n; ++j) {
      const double turns = static_cast<double>(j * index % n) / static_cast<double>(n);
      sum += std::complex<double>(element_of(x, index / n * n + j)) *
             std::polar(1.0, -2 * std::numbers::pi * turns);
    }
    element_of(launch.output(), index) = std::complex<float>(sum);
  }
}

void lose_signs_of_zeros(Launch& launch) {
  launch.good();
  for (int64_t index = 0; index < launch.output().size(); ++index)
    element_of(launch.output(), index) += std::complex<float>();
}

}  // namespace

std::vector<Fault> fourier_faults() {
  return {{"fft_in_f64", "fft/c64/*", transform_directly},
          {"fft_without_negative_zero", "ifft/c64/*", lose_signs_of_zeros}};
}

}  // namespace isobit::broken
