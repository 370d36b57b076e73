// An application whose own OpenMP threads call isobit, which must leave their settings alone.
#include <omp.h>

#include <isobit/isobit.hpp>

int main() try {
  omp_set_num_threads(3);
  const isobit::Device cpu = isobit::open();
  const std::vector<float> ones(size_t{300} * 300, 1);
  const isobit::Tensor x = cpu.upload(std::span(ones), {300, 300});
  const isobit::Queue queue(cpu);
  int right = 0;
#pragma omp parallel for reduction(+ : right)
  for (int round = 0; round < 12; ++round) {
    const isobit::Settings settings{.mode = round % 2 == 0 ? ISOBIT_FAST : ISOBIT_EXACT,
                                    .threads = 4};
    const isobit::Tensor later = queue.run("matmul", {x, x}, settings);
    const isobit::Tensor now = isobit::matmul(x, x, settings);
    queue.finish();
    const std::vector<float> expected(ones.size(), 300);
    right += now.to_vector<float>() == expected && later.to_vector<float>() == expected &&
             omp_get_num_threads() == 3 && omp_get_max_threads() == 3;
  }
  std::ignore = isobit::matmul(x, x, {.mode = ISOBIT_FAST});
  return right == 12 && omp_get_max_threads() == 3 ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
