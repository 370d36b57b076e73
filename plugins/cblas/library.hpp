// A CBLAS that is named at run time.
//
// A BLAS may add in another order with another number of threads, or at another alignment. So each
// call runs on one thread, on operands staged at fixed alignments, in tiles that depend on the
// shape alone. The tiles also keep every size far inside 32 bits.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "plugins/cpu/context.hpp"

namespace isobit::cblas {

// Matrices are dense, and lie row after row.
class Library {
 public:
  // One for each file, which lives as long as the process. Throws if the file is no CBLAS.
  static Library& load(const std::string& name);

  Library(void* handle, const std::string& name);

  // The name and version that the library gives itself, if it is one that we know.
  [[nodiscard]] std::string version() const;

  // y += x
  void add(int64_t count, const float* x, float* y) const;
  // y *= x
  void multiply(int64_t count, const float* x, float* y) const;
  // y += a x
  void add_product(int64_t rows, int64_t terms, const float* a, const float* x, float* y) const;
  // c += a b
  void add_product(int64_t rows, int64_t columns, int64_t terms, const float* a, const float* b,
                   float* c) const;

  // As Context::parallel_for, for tasks that call the functions above.
  template <class Task>
  void parallel_for(cpu::Context context, int64_t count, uint64_t scratch_bytes, Task task) {
    context.threads = std::min(context.threads, most_callers);
    const OneThreadInProcess in_process(*this);
    context.parallel_for(count, scratch_bytes, [&](int64_t index, std::byte* scratch) {
      const OneThreadHere here(*this);
      task(index, scratch);
    });
  }

 private:
  // OpenBLAS has a fixed number of buffers for its callers.
  static constexpr uint32_t most_callers = 32;

  // On x86-64 and AArch64 each integer argument has a register or a stack slot of 64 bits to
  // itself. So these suit a library of 64-bit integers as well as one of 32.
  using Int = int64_t;

  // OpenBLAS has one thread count for the whole process. The last launch to end puts it back.
  class OneThreadInProcess {
   public:
    explicit OneThreadInProcess(Library& library);
    OneThreadInProcess(const OneThreadInProcess&) = delete;
    OneThreadInProcess& operator=(const OneThreadInProcess&) = delete;
    ~OneThreadInProcess();

   private:
    Library& library_;
  };

  // MKL and OpenMP have one for each calling thread.
  class OneThreadHere {
   public:
    explicit OneThreadHere(Library& library);
    OneThreadHere(const OneThreadHere&) = delete;
    OneThreadHere& operator=(const OneThreadHere&) = delete;
    ~OneThreadHere();

   private:
    const Library& library_;
    std::unique_lock<std::mutex> turn_;
    int mkl_threads_ = 0;
    int openmp_threads_ = 0;
  };

  void* handle_;
  void (*saxpy_)(Int, float, const float*, Int, float*, Int) = nullptr;
  void (*stbmv_)(int, int, int, int, Int, Int, const float*, Int, float*, Int) = nullptr;
  void (*sgemv_)(int, int, Int, Int, float, const float*, Int, const float*, Int, float, float*,
                 Int) = nullptr;
  void (*sgemm_)(int, int, int, Int, Int, Int, float, const float*, Int, const float*, Int, float,
                 float*, Int) = nullptr;

  struct ThreadCount {
    int (*get)() = nullptr;
    void (*set)(Int) = nullptr;
    explicit operator bool() const { return get != nullptr && set != nullptr; }
  };
  ThreadCount of_process_;
  ThreadCount of_openmp_;
  int (*exchange_mkl_threads_)(int) = nullptr;

  bool reentrant_ = true;
  std::mutex turn_mutex_;

  std::mutex launches_mutex_;
  int launches_ = 0;
  int threads_before_launches_ = 0;
};

}  // namespace isobit::cblas
