#include "plugins/cblas/library.hpp"

#include <dlfcn.h>

#include <array>
#include <map>

#include "plugins/cblas/library_file.hpp"

namespace isobit::cblas {
namespace {

// The CBLAS standard fixes these values.
constexpr int row_major = 101;
constexpr int column_major = 102;
constexpr int as_is = 111;
constexpr int transposed = 112;
constexpr int upper = 121;
constexpr int stored_diagonal = 131;

// The getter and the setter of each library that has one thread count for the process.
constexpr std::pair<const char*, const char*> process_thread_counts[] = {
    {"openblas_get_num_threads", "openblas_set_num_threads"},
    {"bli_thread_get_num_threads", "bli_thread_set_num_threads"}};

template <class Function>
bool find(void* handle, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(handle, name));
  return function != nullptr;
}

}  // namespace

Library& Library::load(const std::string& name) {
  static std::mutex mutex;
  static auto* const libraries = new std::map<void*, Library>;
  void* const handle = load_library_file(name);
  const std::lock_guard lock(mutex);
  return libraries->try_emplace(handle, handle, name).first->second;
}

Library::Library(void* handle, const std::string& name) : handle_(handle) {
  const auto require = [&](const char* symbol, auto& function) {
    if (find(handle, symbol, function)) return;
    throw Error(ISOBIT_INVALID_ARGUMENT, "library=" + name + " is no CBLAS: it lacks " + symbol);
  };
  require("cblas_sgemm", sgemm_);
  require("cblas_sgemv", sgemv_);
  require("cblas_saxpy", saxpy_);
  require("cblas_stbmv", stbmv_);

  for (const auto& [getter, setter] : process_thread_counts) {
    if (find(handle, getter, of_process_.get) && find(handle, setter, of_process_.set)) break;
  }
  find(handle, "omp_get_max_threads", of_openmp_.get);
  find(handle, "omp_set_num_threads", of_openmp_.set);
  find(handle, "MKL_Set_Num_Threads_Local", exchange_mkl_threads_);
  // OpenBLAS built without threads may share its buffers between callers, with no lock.
  if (int (*threading)() = nullptr; find(handle, "openblas_get_parallel", threading)) {
    reentrant_ = threading() != 0;
  }
}

std::string Library::version() const {
  if (const char* (*config)() = nullptr; find(handle_, "openblas_get_config", config)) {
    return config();
  }
  if (void (*describe)(char*, int) = nullptr; find(handle_, "MKL_Get_Version_String", describe)) {
    std::array<char, 256> text{};
    describe(text.data(), text.size() - 1);
    return text.data();
  }
  return "a CBLAS of unknown make";
}

void Library::add(int64_t count, const float* x, float* y) const { saxpy_(count, 1, x, 1, y, 1); }

// A band matrix with no band is a diagonal. Unless it is transposed, the reference BLAS skips the
// zeros of y, which loses signs and NaNs.
void Library::multiply(int64_t count, const float* x, float* y) const {
  stbmv_(column_major, upper, transposed, stored_diagonal, count, 0, x, 1, y, 1);
}

void Library::add_product(int64_t rows, int64_t terms, const float* a, const float* x,
                          float* y) const {
  sgemv_(row_major, as_is, rows, terms, 1, a, terms, x, 1, 1, y, 1);
}

void Library::add_product(int64_t rows, int64_t columns, int64_t terms, const float* a,
                          const float* b, float* c) const {
  sgemm_(row_major, as_is, as_is, rows, columns, terms, 1, a, terms, b, columns, 1, c, columns);
}

Library::OneThreadInProcess::OneThreadInProcess(Library& library) : library_(library) {
  const std::lock_guard lock(library.launches_mutex_);
  if (library.launches_++ > 0 || !library.of_process_) return;
  library.threads_before_launches_ = library.of_process_.get();
  library.of_process_.set(1);
}

Library::OneThreadInProcess::~OneThreadInProcess() {
  const std::lock_guard lock(library_.launches_mutex_);
  if (--library_.launches_ > 0 || !library_.of_process_) return;
  library_.of_process_.set(library_.threads_before_launches_);
}

Library::OneThreadHere::OneThreadHere(Library& library) : library_(library) {
  if (!library.reentrant_) turn_ = std::unique_lock(library.turn_mutex_);
  if (library.exchange_mkl_threads_ != nullptr) mkl_threads_ = library.exchange_mkl_threads_(1);
  if (library.of_openmp_) {
    openmp_threads_ = library.of_openmp_.get();
    library.of_openmp_.set(1);
  }
}

Library::OneThreadHere::~OneThreadHere() {
  if (library_.of_openmp_) library_.of_openmp_.set(openmp_threads_);
  if (library_.exchange_mkl_threads_ != nullptr) library_.exchange_mkl_threads_(mkl_threads_);
}

}  // namespace isobit::cblas
