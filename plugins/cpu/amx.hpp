// oneDNN's products on AMX, each on the calling thread alone.
#pragma once

#include <omp.h>

#include <memory>

#include "plugins/cpu/simd/residues.hpp"

namespace isobit::cpu {

// oneDNN's own threads would change the bits of fast products, and hang in a forked child.
class OneOpenMpThread {
 public:
  OneOpenMpThread() { omp_set_num_threads(1); }
  OneOpenMpThread(const OneOpenMpThread&) = delete;
  OneOpenMpThread& operator=(const OneOpenMpThread&) = delete;
  ~OneOpenMpThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

// Whether the processor has AMX, and the system and DNNL_MAX_CPU_ISA let oneDNN use it.
bool amx_is_usable();

class AmxProduct {
 public:
  // From i8 to i32, or from bf16 to f32. NULL unless oneDNN runs it on AMX: its other i8 kernels
  // may saturate.
  static std::unique_ptr<AmxProduct> make(Dtype dtype, WordProduct size);

  virtual ~AmxProduct() = default;
  [[nodiscard]] virtual int64_t scratch_bytes() const = 0;
  // Any threads may call it at once. Returns whether it succeeded.
  [[nodiscard]] virtual bool run(const uint32_t* a, const uint32_t* b, void* sums,
                                 std::byte* scratch) const noexcept = 0;
};

}  // namespace isobit::cpu
