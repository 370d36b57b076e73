// cuSPARSE's product, triangular solve and incomplete factorisations, each analysed beforehand.
#include <stdexcept>

#include "tools/bench/peers/cuda.hpp"

#if __has_include(<cusparse.h>)
// The factorisations are deprecated, but have no successor.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include <algorithm>

#include "plugins/cuda/library.hpp"

// A function of the library, which throws with its name if it fails.
#define ISOBIT_CUSPARSE(name) Function<decltype(::name)>(#name)

namespace isobit::bench::gpu {
namespace {

constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

const cuda::Library& library() {
  static const cuda::Library instance("libcusparse.so." + std::to_string(CUSPARSE_VER_MAJOR));
  return instance;
}

template <class Signature>
struct Function {
  explicit Function(const char* symbol) : name(symbol), raw(library().find<Signature>(symbol)) {}

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    const cusparseStatus_t status = raw(arguments...);
    if (status == CUSPARSE_STATUS_SUCCESS) return;
    const auto describe =
        library().find<decltype(cusparseGetErrorString)>("cusparseGetErrorString");
    throw std::runtime_error(std::string(name) + ": " + describe(status));
  }

  const char* name;
  Signature* raw;
};

// One peer's copy of a workload, and the owner of all that cuSPARSE makes for it.
class Problem {
 public:
  Problem(const Workload& work, Stream stream_to_use)
      : stream(std::move(stream_to_use)),
        rows(static_cast<int>(work.offsets.size()) - 1),
        entries(static_cast<int>(work.columns.size())),
        type(work.dtype == ISOBIT_F64 ? CUDA_R_64F : CUDA_R_32F),
        output_bytes(work.output_bytes),
        offsets(static_cast<int*>(upload(std::as_bytes(work.offsets)))),
        columns(static_cast<int*>(upload(std::as_bytes(work.columns)))),
        values(upload(work.a)),
        output(zeros(work.output_bytes)),
        handle(create<cusparseHandle_t>(ISOBIT_CUSPARSE(cusparseCreate),
                                        ISOBIT_CUSPARSE(cusparseDestroy))) {
    ISOBIT_CUSPARSE(cusparseSetStream)(handle, stream.get());
  }
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  ~Problem() {
    while (!owned_.empty()) owned_.pop_back();
  }

  void* upload(std::span<const std::byte> bytes) { return keep(allocate(bytes.size(), bytes)); }
  // Never null.
  void* zeros(size_t bytes) {
    return keep(allocate(std::max<size_t>(bytes, 1), std::vector<std::byte>(1 << 20)));
  }

  template <class Object, class Make, class Destroy, class... Arguments>
  Object create(const Make& make, const Destroy& destroy, Arguments... arguments) {
    Object object = nullptr;
    make(&object, arguments...);
    owned_.push_back(std::shared_ptr<std::remove_pointer_t<Object>>(object, destroy.raw));
    return object;
  }

  cusparseSpMatDescr_t describe_matrix() {
    return create<cusparseSpMatDescr_t>(ISOBIT_CUSPARSE(cusparseCreateCsr),
                                        ISOBIT_CUSPARSE(cusparseDestroySpMat), rows, rows, entries,
                                        offsets, columns, values, CUSPARSE_INDEX_32I,
                                        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type);
  }

  cusparseDnVecDescr_t describe_vector(void* elements) {
    return create<cusparseDnVecDescr_t>(ISOBIT_CUSPARSE(cusparseCreateDnVec),
                                        ISOBIT_CUSPARSE(cusparseDestroyDnVec), rows, elements,
                                        type);
  }

 private:
  void* keep(const Memory& memory) {
    owned_.push_back(memory);
    // An upload may return before it lands, and the stream does not wait for it.
    check(cudaDeviceSynchronize());
    return memory.get();
  }

  // Before the members that fill it.
  std::vector<std::shared_ptr<void>> owned_;

 public:
  const Stream stream;
  const int rows;
  const int entries;
  const cudaDataType type;
  const size_t output_bytes;
  int* const offsets;
  int* const columns;
  void* const values;
  void* const output;
  cusparseContext* const handle;
};

template <class Enqueue>
Contender peer(const char* name, const std::shared_ptr<Problem>& problem, Enqueue enqueue) {
  Contender made = waiting(name, problem->stream, [problem, enqueue] { enqueue(*problem); });
  made.result = [problem] {
    std::vector<std::byte> bytes(problem->output_bytes);
    check(cudaMemcpy(bytes.data(), problem->output, bytes.size(), cudaMemcpyDeviceToHost));
    return bytes;
  };
  return made;
}

// A matrix remembers its last preprocessing, so each algorithm needs its own.
Contender product_peer(const Workload& work, const Stream& stream, const char* name,
                       cusparseSpMVAlg_t algorithm) {
  const auto problem = std::make_shared<Problem>(work, stream);
  const bool in_f64 = work.dtype == ISOBIT_F64;
  const void* alpha = in_f64 ? static_cast<const void*>(&one<double>) : &one<float>;
  const void* beta = in_f64 ? static_cast<const void*>(&zero<double>) : &zero<float>;
  const auto call = [=, handle = problem->handle, type = problem->type,
                     a = problem->describe_matrix(),
                     x = problem->describe_vector(problem->upload(work.b)),
                     y = problem->describe_vector(problem->output)](auto function, auto last) {
    function(handle, plain, alpha, a, x, beta, y, type, algorithm, last);
  };
  size_t bytes = 0;
  call(ISOBIT_CUSPARSE(cusparseSpMV_bufferSize), &bytes);
  void* const buffer = problem->zeros(bytes);
  call(ISOBIT_CUSPARSE(cusparseSpMV_preprocess), buffer);
  return peer(name, problem, [=, multiply = ISOBIT_CUSPARSE(cusparseSpMV)](const Problem&) {
    call(multiply, buffer);
  });
}

Contender solve_peer(const Workload& work, const Stream& stream) {
  const auto problem = std::make_shared<Problem>(work, stream);
  cusparseSpMatDescr_t a = problem->describe_matrix();
  cusparseFillMode_t fill = CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
  const auto set = ISOBIT_CUSPARSE(cusparseSpMatSetAttribute);
  set(a, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill);
  set(a, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal);
  const auto analysis = problem->create<cusparseSpSVDescr_t>(
      ISOBIT_CUSPARSE(cusparseSpSV_createDescr), ISOBIT_CUSPARSE(cusparseSpSV_destroyDescr));
  const auto call = [=, handle = problem->handle,
                     b = problem->describe_vector(problem->upload(work.b)),
                     x = problem->describe_vector(problem->output)](auto function, auto... last) {
    function(handle, plain, &one<double>, a, b, x, CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, analysis,
             last...);
  };
  size_t bytes = 0;
  call(ISOBIT_CUSPARSE(cusparseSpSV_bufferSize), &bytes);
  // The solves read this buffer too.
  call(ISOBIT_CUSPARSE(cusparseSpSV_analysis), problem->zeros(bytes));
  return peer("cuSPARSE SpSV", problem,
              [=, solve = ISOBIT_CUSPARSE(cusparseSpSV_solve)](const Problem&) { call(solve); });
}

// It works in place, so each run starts by copying the values.
template <class Info>
Contender factor_peer(const Workload& work, const Stream& stream, const char* name,
                      auto create_info, auto destroy_info, auto size_buffer, auto analyse,
                      auto factor) {
  const auto problem = std::make_shared<Problem>(work, stream);
  // By default it is a general matrix, with indices from 0.
  const auto description = problem->create<cusparseMatDescr_t>(
      ISOBIT_CUSPARSE(cusparseCreateMatDescr), ISOBIT_CUSPARSE(cusparseDestroyMatDescr));
  const Info info = problem->create<Info>(create_info, destroy_info);
  const auto call = [=](const Problem& own, auto function, auto... last) {
    check(cudaMemcpyAsync(own.output, own.values, own.output_bytes, cudaMemcpyDeviceToDevice,
                          own.stream.get()));
    function(own.handle, own.rows, own.entries, description, static_cast<double*>(own.output),
             own.offsets, own.columns, info, last...);
  };
  int bytes = 0;
  call(*problem, size_buffer, &bytes);
  void* const buffer = problem->zeros(static_cast<size_t>(bytes));
  call(*problem, analyse, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer);
  return peer(name, problem, [=](const Problem& own) {
    call(own, factor, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer);
  });
}

}  // namespace

void add_cusparse_peers(const Workload& work, const Stream& stream, std::vector<Contender>& peers) {
  if (work.op == "trsv") return peers.push_back(solve_peer(work, stream));
  if (work.op == "ilu0") {
    return peers.push_back(factor_peer<csrilu02Info_t>(
        work, stream, "cuSPARSE csrilu02", ISOBIT_CUSPARSE(cusparseCreateCsrilu02Info),
        ISOBIT_CUSPARSE(cusparseDestroyCsrilu02Info), ISOBIT_CUSPARSE(cusparseDcsrilu02_bufferSize),
        ISOBIT_CUSPARSE(cusparseDcsrilu02_analysis), ISOBIT_CUSPARSE(cusparseDcsrilu02)));
  }
  if (work.op == "ic0") {
    return peers.push_back(factor_peer<csric02Info_t>(
        work, stream, "cuSPARSE csric02", ISOBIT_CUSPARSE(cusparseCreateCsric02Info),
        ISOBIT_CUSPARSE(cusparseDestroyCsric02Info), ISOBIT_CUSPARSE(cusparseDcsric02_bufferSize),
        ISOBIT_CUSPARSE(cusparseDcsric02_analysis), ISOBIT_CUSPARSE(cusparseDcsric02)));
  }
  for (const auto& [name, algorithm] : {std::pair{"cuSPARSE CSR_ALG1", CUSPARSE_SPMV_CSR_ALG1},
                                        std::pair{"cuSPARSE CSR_ALG2", CUSPARSE_SPMV_CSR_ALG2}}) {
    try {
      peers.push_back(product_peer(work, stream, name, algorithm));
    } catch (const std::runtime_error& error) {
      // It drops out at its first run, and the other may still race.
      peers.push_back({name, [error] { throw std::runtime_error(error); }});
    }
  }
}

}  // namespace isobit::bench::gpu
#else
void isobit::bench::gpu::add_cusparse_peers(const Workload&, const Stream&,
                                            std::vector<Contender>&) {
  throw std::runtime_error("built with a CUDA toolkit that lacks cuSPARSE");
}
#endif
