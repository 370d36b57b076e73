// Eigen as an outside reference, which tests/eigen_reference.py calls. Arrays are in C order.
#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <string_view>
#include <unsupported/Eigen/CXX11/Tensor>

namespace {

using Eigen::Index;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Planes = Eigen::Tensor<float, 3, Eigen::RowMajor>;

template <class T>
auto array_of(void* data, Index count) {
  return Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>(static_cast<T*>(data), count);
}

template <class Body>
void with_type(std::string_view dtype, Body body) {
  if (dtype == "f32") body(float{});
  if (dtype == "f16") body(Eigen::half{});
  if (dtype == "bf16") body(Eigen::bfloat16{});
}

}  // namespace

extern "C" {

void eigen_version(int64_t* parts) {
  parts[0] = EIGEN_WORLD_VERSION;
  parts[1] = EIGEN_MAJOR_VERSION;
  parts[2] = EIGEN_MINOR_VERSION;
}

void eigen_add(const char* dtype, Index count, void* a, void* b, void* out) {
  with_type(dtype, [&]<class T>(T) {
    array_of<T>(out, count) = array_of<T>(a, count) + array_of<T>(b, count);
  });
}

void eigen_mul(const char* dtype, Index count, void* a, void* b, void* out) {
  with_type(dtype, [&]<class T>(T) {
    array_of<T>(out, count) = array_of<T>(a, count) * array_of<T>(b, count);
  });
}

void eigen_widen(const char* dtype, Index count, void* x, float* out) {
  with_type(dtype, [&]<class T>(T) {
    array_of<float>(out, count) = array_of<T>(x, count).template cast<float>();
  });
}

void eigen_narrow(const char* dtype, Index count, float* x, void* out) {
  with_type(dtype, [&]<class T>(T) {
    array_of<T>(out, count) = array_of<float>(x, count).template cast<T>();
  });
}

// Of each row.
void eigen_sum(Index rows, Index terms, float* x, float* out) {
  array_of<float>(out, rows) = Matrix::Map(x, rows, terms).rowwise().sum();
}

void eigen_mean(Index rows, Index terms, float* x, float* out) {
  array_of<float>(out, rows) = Matrix::Map(x, rows, terms).rowwise().mean();
}

void eigen_matmul(Index rows, Index terms, Index columns, float* a, float* b, float* out) {
  Matrix::Map(out, rows, columns).noalias() =
      Matrix::Map(a, rows, terms) * Matrix::Map(b, terms, columns);
}

// One square filter on one image.
void eigen_conv2d(Index channels, Index height, Index width, Index taps, Index stride,
                  Index padding, Index dilation, float* image, float* filter, float* out) {
  using Axes = std::array<Index, 3>;
  const std::array<std::pair<Index, Index>, 3> margins{
      {{0, 0}, {padding, padding}, {padding, padding}}};
  const Planes padded = Eigen::TensorMap<Planes>(image, channels, height, width).pad(margins);
  const Planes dilated =
      Eigen::TensorMap<Planes>(filter, channels, taps, taps).inflate(Axes{1, dilation, dilation});
  const Planes everywhere = padded.convolve(dilated, Axes{0, 1, 2});
  Planes strided = everywhere.stride(Axes{1, stride, stride});
  array_of<float>(out, strided.size()) = array_of<float>(strided.data(), strided.size());
}

}  // extern "C"
