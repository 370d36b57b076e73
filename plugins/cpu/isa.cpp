#include "plugins/cpu/isa.hpp"

#include "plugins/cpu/simd/fold.hpp"
#include "plugins/cpu/simd/fourier.hpp"
#include "plugins/cpu/simd/product.hpp"
#include "plugins/cpu/simd/residues.hpp"
#include "plugins/cpu/simd/rows.hpp"
#include "plugins/cpu/simd/sparse.hpp"
#include "plugins/cpu/simd/targets.hpp"
// After the list of targets.
#include <hwy/targets.h>

namespace isobit::cpu {
namespace {

constexpr int64_t portable = HWY_SCALAR | HWY_EMU128;

// The best first.
constexpr std::pair<std::string_view, int64_t> instruction_sets[] = {{"avx512", HWY_AVX3},
                                                                     {"avx2", HWY_AVX2},
                                                                     {"sse4", HWY_SSE4},
                                                                     {"neon", HWY_NEON},
                                                                     {"scalar", portable}};

int64_t detect_targets() {
#ifdef __aarch64__
  // Every AArch64 processor has NEON. Highway's test also asks for AES, which no kernel uses and
  // a Raspberry Pi 3 or 4 lacks.
  return HWY_NEON;
#else
  return hwy::SupportedTargets();
#endif
}

bool available(int64_t target) {
  static const int64_t usable = (detect_targets() & HWY_TARGETS) | portable;
  return (usable & target) != 0;
}

}  // namespace

std::string_view best_isa() {
  return std::ranges::find_if(instruction_sets, [](auto row) { return available(row.second); })
      ->first;
}

Kernels kernels_for(std::string_view isa, bool has_amx) {
  if (isa == "amx" && has_amx) isa = "avx512";
  std::string choices = has_amx ? "amx" : "";
  bool known = false;
  for (const auto& [name, target] : instruction_sets) {
    known = known || name == isa;
    if (!available(target)) continue;
    if (name == isa)
      return {elementwise_kernels(target), block_kernels(target),   random_kernels(target),
              sum_kernels(target),         product_kernels(target), function_kernels(target),
              fourier_kernels(target),     fold_kernels(target),    row_kernels(target),
              residue_kernels(target),     sparse_kernels(target)};
    choices.append(choices.empty() ? "" : ", ").append(name);
  }
  const auto refusal = [&](isobit_status status, const char* cause) {
    return Error(status, "isa=" + std::string(isa) + cause + "; choose from " + choices);
  };
  if (isa == "amx")
    throw refusal(ISOBIT_UNSUPPORTED,
                  " needs instructions that this processor lacks, or that oneDNN may not use");
  if (known) throw refusal(ISOBIT_UNSUPPORTED, " needs instructions that this processor lacks");
  throw refusal(ISOBIT_INVALID_ARGUMENT, " is unknown");
}

}  // namespace isobit::cpu
