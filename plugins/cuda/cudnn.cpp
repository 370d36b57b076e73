#include "plugins/cuda/cudnn.hpp"

#include <cudnn_version.h>

#include <deque>

#include "plugins/cuda/vendor_types.hpp"

namespace isobit::cuda {
namespace {

struct CudnnFunctions {
  Library library{"libcudnn.so." + std::to_string(CUDNN_MAJOR)};
  ISOBIT_IMPORT(cudnnCreate);
  ISOBIT_IMPORT(cudnnDestroy);
  ISOBIT_IMPORT(cudnnSetStream);
  ISOBIT_IMPORT(cudnnGetErrorString);
  ISOBIT_IMPORT(cudnnGetLastErrorString);
  ISOBIT_IMPORT(cudnnBackendCreateDescriptor);
  ISOBIT_IMPORT(cudnnBackendDestroyDescriptor);
  ISOBIT_IMPORT(cudnnBackendSetAttribute);
  ISOBIT_IMPORT(cudnnBackendGetAttribute);
  ISOBIT_IMPORT(cudnnBackendFinalize);
  ISOBIT_IMPORT(cudnnBackendExecute);
};

const CudnnFunctions& cudnn_api() {
  static const auto* const instance = new CudnnFunctions;
  return *instance;
}

void check_cudnn(cudnnStatus_t status, isobit_status kind = ISOBIT_UNSUPPORTED) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 256> detail{};
  cudnn_api().cudnnGetLastErrorString(detail.data(), detail.size());
  throw Error(
      kind, std::string("cuDNN: ") + cudnn_api().cudnnGetErrorString(status) + " " + detail.data());
}

}  // namespace

class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    check_cudnn(cudnn_api().cudnnBackendCreateDescriptor(type, &raw_));
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (!is_exiting()) cudnn_api().cudnnBackendDestroyDescriptor(raw_);
  }

  [[nodiscard]] cudnnBackendDescriptor_t raw() const { return raw_; }

  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
    return set_list(name, type, std::span<const T>(&value, 1));
  }
  Descriptor& set(cudnnBackendAttributeName_t name, std::span<const int64_t> values) {
    return set_list(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& other) {
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.raw());
  }
  template <class T>
  Descriptor& set_list(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                       std::span<const T> values) {
    check_cudnn(
        cudnn_api().cudnnBackendSetAttribute(raw_, name, type, std::ssize(values), values.data()));
    return *this;
  }
  Descriptor& finalize() {
    check_cudnn(cudnn_api().cudnnBackendFinalize(raw_));
    return *this;
  }

  // Returns the part of `values` that it filled.
  template <class T>
  std::span<T> get(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                   std::span<T> values) const {
    int64_t count = 0;
    check_cudnn(cudnn_api().cudnnBackendGetAttribute(raw_, name, type, std::ssize(values), &count,
                                                     values.data()));
    return values.first(std::min(values.size(), static_cast<size_t>(count)));
  }

 private:
  cudnnBackendDescriptor_t raw_ = nullptr;
};

namespace {

// Those of x, w and the output.
constexpr std::array<int64_t, 3> tensor_ids{1, 2, 3};

bool keeps_the_bound(const Descriptor& configuration, Dtype dtype) {
  const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  std::array target{engine.raw()};
  configuration.get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                    std::span<cudnnBackendDescriptor_t>(target));
  std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> notes{};
  const auto harmless = [&](cudnnBackendNumericalNote_t note) {
    // On f32, tensor cores mean TF32.
    return note == CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && dtype != ISOBIT_F32);
  };
  return std::ranges::all_of(engine.get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                        std::span<cudnnBackendNumericalNote_t>(notes)),
                             harmless);
}

}  // namespace

Cudnn::Cudnn() {
  check_cudnn(cudnn_api().cudnnCreate(&handle_));
  watch_for_exit();
}

Cudnn::~Cudnn() {
  if (!is_exiting()) cudnn_api().cudnnDestroy(handle_);
}

struct Convolution::Descriptors {
  std::deque<Descriptor> all;
  const Descriptor* plan = nullptr;
  int64_t workspace_bytes = 0;

  Descriptor& make(cudnnBackendDescriptorType_t type) { return all.emplace_back(type); }

  const Descriptor& tensor(const Layout& layout, int64_t id) {
    return make(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, cudnn_type(layout.dtype))
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, shape_of(layout))
        .set(CUDNN_ATTR_TENSOR_STRIDES, std::span(layout.strides, layout.rank))
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, int64_t{alignment})
        .finalize();
  }

  const Descriptor& graph(cudnnHandle_t handle, const plugin::Request& request, Dtype out_dtype) {
    const Descriptor& geometry =
        make(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
            .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
            .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
                 CUDNN_CROSS_CORRELATION)
            .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, int64_t{2})
            .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, request.integers("padding").first(2))
            .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, request.integers("padding").last(2))
            .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, request.integers("dilation"))
            .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, request.integers("stride"))
            .finalize();
    const Descriptor& operation =
        make(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                 tensor(request.inputs()[0], tensor_ids[0]))
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                 tensor(request.inputs()[1], tensor_ids[1]))
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                 tensor(contiguous_layout(out_dtype, shape_of(request.output())), tensor_ids[2]))
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, geometry)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
            .finalize();
    return make(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .finalize();
  }

  // In the order of cuDNN's heuristic. Nothing is timed, so every run makes the same choice.
  std::vector<const Descriptor*> configurations(const Descriptor& graph,
                                                cudnnBackendHeurMode_t mode) {
    const Descriptor& heuristic = make(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                      .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (cudnn_api().cudnnBackendFinalize(heuristic.raw()) != CUDNN_STATUS_SUCCESS) return {};
    std::vector<const Descriptor*> found;
    std::array<cudnnBackendDescriptor_t, 64> raw{};
    for (cudnnBackendDescriptor_t& slot : raw) {
      slot = found.emplace_back(&make(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR))->raw();
    }
    found.resize(heuristic
                     .get(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                          std::span<cudnnBackendDescriptor_t>(raw))
                     .size());
    return found;
  }

  bool try_plan(cudnnHandle_t handle, const Descriptor& configuration) {
    Descriptor& candidate = make(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                                .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
                                .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
    if (cudnn_api().cudnnBackendFinalize(candidate.raw()) != CUDNN_STATUS_SUCCESS) return false;
    candidate.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                  std::span(&workspace_bytes, 1));
    plan = &candidate;
    return true;
  }
};

Convolution::Convolution(const Cudnn& cudnn, const plugin::Request& request, Dtype out_dtype,
                         uint64_t most_workspace)
    : cudnn_(cudnn), descriptors_(std::make_unique<Descriptors>()) {
  const auto lock = cudnn.lock();
  const Descriptor& graph = descriptors_->graph(cudnn.handle(), request, out_dtype);
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (const Descriptor* configuration : descriptors_->configurations(graph, mode)) {
      if (keeps_the_bound(*configuration, request.inputs()[0].dtype) &&
          descriptors_->try_plan(cudnn.handle(), *configuration) &&
          workspace_bytes() <= most_workspace) {
        return;
      }
    }
  }
  throw Error(ISOBIT_UNSUPPORTED,
              "cuDNN has no engine for this convolution that keeps to the bound");
}

Convolution::~Convolution() = default;

uint64_t Convolution::workspace_bytes() const {
  return static_cast<uint64_t>(descriptors_->workspace_bytes);
}

void Convolution::enqueue(CUstream stream, void* x, void* w, void* output, void* workspace) const {
  const std::array pointers{x, w, output};
  Descriptor arguments(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  arguments
      .set_list(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                std::span<void* const>(pointers))
      .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, tensor_ids)
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
      .finalize();
  const auto lock = cudnn_.lock();
  check_cudnn(cudnn_api().cudnnSetStream(cudnn_.handle(), stream), ISOBIT_INTERNAL);
  check_cudnn(
      cudnn_api().cudnnBackendExecute(cudnn_.handle(), descriptors_->plan->raw(), arguments.raw()),
      ISOBIT_INTERNAL);
}

}  // namespace isobit::cuda
