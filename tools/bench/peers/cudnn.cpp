// cuDNN's convolutions in NCHW, without TF32. Each algorithm that takes the shape is a peer.
#include <cudnn.h>

#include <array>
#include <stdexcept>

#include "plugins/cuda/library.hpp"
#include "tools/bench/peers/cuda.hpp"

namespace isobit::bench::gpu {
namespace {

constexpr size_t most_workspace = size_t{4} << 30;

// In the order of cudnnConvolutionFwdAlgo_t.
constexpr std::array algorithm_names{
    "implicit GEMM", "precomputed GEMM", "GEMM",     "direct",
    "FFT",           "tiled FFT",        "Winograd", "unfused Winograd"};
static_assert(algorithm_names.size() == CUDNN_CONVOLUTION_FWD_ALGO_COUNT);

struct Functions {
  cuda::Library library{"libcudnn.so." + std::to_string(CUDNN_MAJOR)};
  // The library above would end the process if it found this one missing.
  cuda::Library convolutions{"libcudnn_cnn.so." + std::to_string(CUDNN_MAJOR)};
  ISOBIT_IMPORT(cudnnGetErrorString);
  ISOBIT_IMPORT(cudnnCreate);
  ISOBIT_IMPORT(cudnnDestroy);
  ISOBIT_IMPORT(cudnnSetStream);
  ISOBIT_IMPORT(cudnnCreateTensorDescriptor);
  ISOBIT_IMPORT(cudnnDestroyTensorDescriptor);
  ISOBIT_IMPORT(cudnnSetTensor4dDescriptor);
  ISOBIT_IMPORT(cudnnCreateFilterDescriptor);
  ISOBIT_IMPORT(cudnnDestroyFilterDescriptor);
  ISOBIT_IMPORT(cudnnSetFilter4dDescriptor);
  ISOBIT_IMPORT(cudnnCreateConvolutionDescriptor);
  ISOBIT_IMPORT(cudnnDestroyConvolutionDescriptor);
  ISOBIT_IMPORT(cudnnSetConvolution2dDescriptor);
  ISOBIT_IMPORT(cudnnSetConvolutionGroupCount);
  ISOBIT_IMPORT(cudnnSetConvolutionMathType);
  ISOBIT_IMPORT(cudnnGetConvolutionForwardWorkspaceSize);
  ISOBIT_IMPORT(cudnnConvolutionForward);
};

const Functions& functions() {
  static const auto* const instance = new Functions;
  return *instance;
}

void require(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuDNN: ") + functions().cudnnGetErrorString(status));
}

template <class T, class Destroy>
std::shared_ptr<T> make(cudnnStatus_t (*create)(T**), Destroy destroy) {
  T* raw = nullptr;
  require(create(&raw));
  return {raw, std::move(destroy)};
}

auto describe_images(int count, int channels, int side) {
  const Functions& cudnn = functions();
  auto images = make(cudnn.cudnnCreateTensorDescriptor, cudnn.cudnnDestroyTensorDescriptor);
  require(cudnn.cudnnSetTensor4dDescriptor(images.get(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, count,
                                           channels, side, side));
  return images;
}

auto describe_filters(const Convolution& size) {
  const Functions& cudnn = functions();
  auto filters = make(cudnn.cudnnCreateFilterDescriptor, cudnn.cudnnDestroyFilterDescriptor);
  require(cudnn.cudnnSetFilter4dDescriptor(filters.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW,
                                           size.filters, size.channels / size.groups, size.taps,
                                           size.taps));
  return filters;
}

auto describe_geometry(const Convolution& size) {
  const Functions& cudnn = functions();
  auto geometry =
      make(cudnn.cudnnCreateConvolutionDescriptor, cudnn.cudnnDestroyConvolutionDescriptor);
  require(cudnn.cudnnSetConvolution2dDescriptor(geometry.get(), size.padding(), size.padding(),
                                                size.stride, size.stride, 1, 1,
                                                CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  require(cudnn.cudnnSetConvolutionGroupCount(geometry.get(), size.groups));
  require(cudnn.cudnnSetConvolutionMathType(geometry.get(), CUDNN_FMA_MATH));
  return geometry;
}

}  // namespace

void add_cudnn_peers(const Workload& work, const Stream& stream, std::vector<Contender>& peers) {
  const Functions& cudnn = functions();
  // The stream outlives the handle.
  const auto handle =
      make(cudnn.cudnnCreate, [stream](cudnnHandle_t raw) { functions().cudnnDestroy(raw); });
  require(cudnn.cudnnSetStream(handle.get(), stream.get()));
  const Convolution& size = work.convolution;
  const auto input = describe_images(size.images, size.channels, size.side);
  const auto output = describe_images(size.images, size.filters, size.output_side());
  const auto filters = describe_filters(size);
  const auto geometry = describe_geometry(size);
  const Memory x = allocate(work.a.size(), work.a);
  const Memory w = allocate(work.b.size(), work.b);
  const Memory y = allocate(work.output_bytes, work.a);
  for (size_t index = 0; index < algorithm_names.size(); ++index) {
    const auto algorithm = static_cast<cudnnConvolutionFwdAlgo_t>(index);
    size_t bytes = 0;
    const cudnnStatus_t status = cudnn.cudnnGetConvolutionForwardWorkspaceSize(
        handle.get(), input.get(), filters.get(), geometry.get(), output.get(), algorithm, &bytes);
    if (status != CUDNN_STATUS_SUCCESS || bytes > most_workspace) continue;
    const Memory workspace = allocate(bytes, work.a);
    peers.push_back(waiting(std::string("cuDNN ") + algorithm_names.at(index), stream, [=] {
      const float one = 1;
      const float zero = 0;
      require(functions().cudnnConvolutionForward(
          handle.get(), &one, input.get(), x.get(), filters.get(), w.get(), geometry.get(),
          algorithm, workspace.get(), bytes, &zero, output.get(), y.get()));
    }));
  }
}

}  // namespace isobit::bench::gpu
