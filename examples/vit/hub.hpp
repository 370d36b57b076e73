// Finding a model's files: in a folder, in a cache, or on the Hugging Face Hub.
#pragma once

#include <filesystem>
#include <string>

namespace vit {

inline constexpr const char* config_file = "config.json";
inline constexpr const char* preprocessor_file = "preprocessor_config.json";
inline constexpr const char* weights_file = "model.safetensors";

class ModelFiles {
 public:
  // `name` is a folder, or else an id such as google/vit-base-patch16-224.
  explicit ModelFiles(const std::string& name);

  // Downloads the file first, if the model is the Hub's and the cache lacks it.
  [[nodiscard]] std::filesystem::path find(const std::string& file) const;

 private:
  std::filesystem::path folder_;
  std::string id_;  // Empty if the folder is not ours to fill.
};

}  // namespace vit
