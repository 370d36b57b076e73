#include "tools/bench/peers/fftw.hpp"

#include <dlfcn.h>

#include <memory>
#include <stdexcept>

namespace isobit::bench {
namespace {

class Fftw {
 public:
  explicit Fftw(bool single)
      : prefix_(single ? "fftwf_" : "fftw_"),
        library_(dlopen(single ? "libfftw3f_omp.so.3" : "libfftw3_omp.so.3", RTLD_NOW)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(library_, (prefix_ + name).c_str());
    if (address == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string prefix_;
  void* library_;
};

template <class... Ending>
using Planner = void*(int, const int*, int, void*, const int*, int, int, void*, const int*, int,
                      int, Ending...);

}  // namespace

std::function<void()> plan_with_fftw(const Workload& work, int threads, void* input, void* output) {
  constexpr int forward = -1;
  constexpr unsigned measure = 0;
  const Fftw fftw(work.dtype == ISOBIT_C64 || work.dtype == ISOBIT_F32);
  fftw.find<int()>("init_threads")();
  fftw.find<void(int)>("plan_with_nthreads")(threads);
  const auto n = static_cast<int>(work.size);
  const auto planned = [&]<class... Ending>(const char* name, int outputs, Ending... ending) {
    return fftw.find<Planner<Ending...>>(name)(1, &n, static_cast<int>(work.batches), input,
                                               nullptr, 1, n, output, nullptr, 1, outputs,
                                               ending...);
  };
  void* const raw = work.op == "rfft" ? planned("plan_many_dft_r2c", n / 2 + 1, measure)
                                      : planned("plan_many_dft", n, forward, measure);
  if (raw == nullptr) throw std::runtime_error("FFTW made no plan");
  return [plan = std::shared_ptr<void>(raw, fftw.find<void(void*)>("destroy_plan")),
          execute = fftw.find<void(void*)>("execute")] { execute(plan.get()); };
}

}  // namespace isobit::bench
