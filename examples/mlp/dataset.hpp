// Fashion-MNIST, or any data set of its format and sizes.
#pragma once

#include <filesystem>

#include "model.hpp"

namespace mlp {

struct Examples {
  isobit::Tensor pixels;  // i8, with a row for each image.
  isobit::Tensor labels;  // i64.

  [[nodiscard]] int64_t count() const { return labels.size(); }
  [[nodiscard]] Examples first(int64_t length) const {
    return {pixels.narrow(0, 0, length), labels.narrow(0, 0, length)};
  }
};

// `part` is "train" or "t10k", as the files' names start.
Examples read_examples(const isobit::Device& cpu, const std::filesystem::path& folder,
                       const std::string& part);

}  // namespace mlp
