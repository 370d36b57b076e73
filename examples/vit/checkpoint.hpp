// A ViTForImageClassification, as Hugging Face's transformers saves it.
#pragma once

#include "hub.hpp"
#include "pixels.hpp"

namespace vit {

struct Checkpoint {
  Model model;
  Preprocessing preprocessing{};
  std::vector<std::string> labels{};  // Empty if the classes have no names.

  [[nodiscard]] std::string label(int64_t index) const {
    return labels.empty() ? "LABEL_" + std::to_string(index) : labels[index];
  }
};

// Each weight is read, and checked, when it is asked for.
Checkpoint open_checkpoint(const isobit::Device& cpu, const ModelFiles& files);

}  // namespace vit
