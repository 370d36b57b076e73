// A vision transformer that classifies images: its sizes, and where its weights come from.
#pragma once

#include <functional>
#include <isobit/isobit.hpp>
#include <string>

namespace vit {

[[noreturn]] inline void refuse(const std::string& message) {
  throw isobit::Error(ISOBIT_INVALID_ARGUMENT, message);
}

inline constexpr int64_t channels = 3;

struct Size {
  int64_t height;
  int64_t width;

  bool operator==(const Size&) const = default;
};

// The defaults are those of ViT-B/16.
struct Architecture {
  Size image{224, 224};
  Size patch{16, 16};
  int64_t layers = 12;
  int64_t heads = 12;
  int64_t hidden = 768;
  int64_t intermediate = 3072;
  int64_t classes = 1000;
  double epsilon = 1e-12;
  bool has_qkv_bias = true;
};

// Gives the f32 tensor that has this name in Hugging Face's checkpoints, on the CPU.
using Weights = std::function<isobit::Tensor(const std::string& name, const isobit::Shape& shape)>;

struct Model {
  Architecture architecture;
  Weights weights;
};

}  // namespace vit
