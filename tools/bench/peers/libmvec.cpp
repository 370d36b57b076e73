// libmvec is loaded by name, since older releases lack some of the functions.
#include "tools/bench/peers/libmvec.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace isobit::bench {
namespace {

using Loop = void (*)(void* function, const std::byte* x, std::byte* y, int64_t bytes);

// Vectors of f32 and of f64 are passed in the same registers.
#define ISOBIT_LOOP(name, width, attribute)                                                  \
  [[attribute]] void name(void* function, const std::byte* x, std::byte* y, int64_t bytes) { \
    using Vector = float __attribute__((vector_size(width)));                                \
    for (int64_t at = 0; at < bytes; at += (width)) {                                        \
      *reinterpret_cast<Vector*>(y + at) = reinterpret_cast<Vector (*)(Vector)>(function)(   \
          *reinterpret_cast<const Vector*>(x + at));                                         \
    }                                                                                        \
  }

struct Variant {
  char letter;  // In the names of the vector function ABI.
  int bytes;
  Loop loop;
};

ISOBIT_LOOP(loop_of_16, 16, gnu::noinline)

#ifdef __x86_64__
ISOBIT_LOOP(loop_of_32, 32, gnu::target("avx2"))
ISOBIT_LOOP(loop_of_64, 64, gnu::target("avx512f"))

Variant widest_variant() {
  if (__builtin_cpu_supports("avx512f")) return {'e', 64, loop_of_64};
  return __builtin_cpu_supports("avx2") ? Variant{'d', 32, loop_of_32}
                                        : Variant{'b', 16, loop_of_16};
}
#else
Variant widest_variant() { return {'n', 16, loop_of_16}; }
#endif

}  // namespace

VectorFunction find_in_libmvec(const Workload& work) {
  const Variant variant = widest_variant();
  const int width = work.dtype == ISOBIT_F64 ? 8 : 4;
  const std::string name = std::string("_ZGV") + variant.letter + "N" +
                           std::to_string(variant.bytes / width) + "v_" + work.op +
                           (width == 4 ? "f" : "");
  void* library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, name.c_str());
  if (function == nullptr) throw std::runtime_error(dlerror());
  return [=](const std::byte* x, std::byte* y, int64_t count) {
    variant.loop(function, x, y, count * width);
  };
}

}  // namespace isobit::bench
