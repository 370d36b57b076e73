#include "checkpoint.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

namespace vit {
namespace {

// A JSON object whose absent keys have the defaults of transformers.
class Config {
 public:
  explicit Config(const std::filesystem::path& path) : path_(path) {
    std::ifstream file(path);
    if (!file) fail(fmt::format("cannot open: {}", std::strerror(errno)));
    try {
      values_ = nlohmann::json::parse(file, [&](int depth, auto, const auto&) {
        if (depth > 32) fail("it nests too deeply");
        return true;
      });
    } catch (const nlohmann::json::exception& error) {
      fail(fmt::format("it is damaged: {}", std::strchr(error.what(), ' ') + 1));
    } catch (const std::ios::failure& error) {
      fail("cannot read: " + error.code().message());
    }
    if (!values_.is_object()) fail("it is not a JSON object");
  }

  [[noreturn]] void fail(const std::string& cause) const { refuse(path_ + ": " + cause); }

  void require(bool holds, const char* key, const std::string& wanted) const {
    if (!holds) fail(fmt::format("{} is {:.80}, but must be {}", key, at(key).dump(), wanted));
  }

  void require_default(const char* key, const nlohmann::json& usual) const {
    require(at(key).is_null() || at(key) == usual, key, usual.dump());
  }

  [[nodiscard]] nlohmann::json at(const char* key) const {
    return values_.value(key, nlohmann::json());
  }

  [[nodiscard]] bool flag(const char* key) const {
    require(at(key).is_null() || at(key).is_boolean(), key, "true or false");
    return at(key) != false;
  }

  [[nodiscard]] int64_t count(const char* key, int64_t otherwise) const {
    return at(key).is_null() ? otherwise : count_in(key, at(key));
  }

  [[nodiscard]] double positive(const char* key, double otherwise) const {
    if (at(key).is_null()) return otherwise;
    require(at(key).is_number() && at(key) > 0, key, "a number above 0");
    return at(key).get<double>();
  }

  [[nodiscard]] Size size(const char* key, Size otherwise) const {
    nlohmann::json value = at(key);
    if (value.is_null()) return otherwise;
    if (value.is_object()) {
      require(value.contains("height") && value.contains("width"), key, "a height and a width");
      return {count_in(key, value["height"]), count_in(key, value["width"])};
    }
    if (value.size() == 2) return {count_in(key, value[0]), count_in(key, value[1])};
    return {count_in(key, value), count_in(key, value)};
  }

  [[nodiscard]] std::array<float, channels> by_channel(const char* key,
                                                       std::array<float, channels> values) const {
    const nlohmann::json given = at(key);
    for (int64_t channel = 0; channel < channels && !given.is_null(); ++channel) {
      const nlohmann::json& one =
          given.is_array() && given.size() == channels ? given[channel] : given;
      require(one.is_number(), key, "one number or three");
      values[channel] = one.get<float>();
    }
    return values;
  }

 private:
  [[nodiscard]] int64_t count_in(const char* key, const nlohmann::json& value) const {
    constexpr int64_t most = 1 << 20;
    require(value.is_number_unsigned() && value >= 1 && value <= most, key,
            fmt::format("a whole number from 1 to {}", most));
    return value.get<int64_t>();
  }

  std::string path_;
  nlohmann::json values_;
};

std::vector<std::string> read_labels(const Config& config) {
  const nlohmann::json names = config.at("id2label");
  config.require(names.is_null() || names.is_object(), "id2label", "an object");
  std::vector<std::string> labels;
  while (labels.size() < names.size()) {
    const auto name = names.find(std::to_string(labels.size()));
    if (name == names.end()) config.fail(fmt::format("id2label lacks class {}", labels.size()));
    labels.push_back(name->is_string() ? name->get<std::string>() : name->dump());
  }
  return labels;
}

Architecture read_architecture(const Config& config, int64_t label_count) {
  config.require_default("model_type", "vit");
  config.require_default("hidden_act", "gelu");
  config.require_default("num_channels", channels);
  const Architecture usual;
  const Architecture sizes{.image = config.size("image_size", usual.image),
                           .patch = config.size("patch_size", usual.patch),
                           .layers = config.count("num_hidden_layers", usual.layers),
                           .heads = config.count("num_attention_heads", usual.heads),
                           .hidden = config.count("hidden_size", usual.hidden),
                           .intermediate = config.count("intermediate_size", usual.intermediate),
                           .classes = label_count > 0 ? label_count : config.count("num_labels", 2),
                           .epsilon = config.positive("layer_norm_eps", usual.epsilon),
                           .has_qkv_bias = config.flag("qkv_bias")};
  config.require(sizes.hidden % sizes.heads == 0, "num_attention_heads",
                 fmt::format("a divisor of hidden_size, {}", sizes.hidden));
  config.require(sizes.patch.height <= sizes.image.height && sizes.patch.width <= sizes.image.width,
                 "patch_size", "no more than image_size");
  config.require(std::max(sizes.image.height, sizes.image.width) <= 4096, "image_size",
                 "at most 4096");
  return sizes;
}

Preprocessing read_preprocessing(const Config& config, Size image) {
  config.require_default("do_center_crop", false);
  config.require(config.size("size", image) == image, "size",
                 fmt::format("the model's image_size, {}x{}", image.height, image.width));
  const nlohmann::json filter = config.at("resample");
  config.require(filter.is_null() || filter == Filter::bilinear || filter == Filter::bicubic,
                 "resample", "2, for bilinear, or 3, for bicubic");
  const Preprocessing usual;
  Preprocessing result{
      .filter = filter == Filter::bicubic ? Filter::bicubic : Filter::bilinear,
      .scale = config.flag("do_rescale") ? config.positive("rescale_factor", usual.scale) : 1,
      .mean = {0, 0, 0},
      .deviation = {1, 1, 1}};
  if (config.flag("do_normalize")) {
    result.mean = config.by_channel("image_mean", usual.mean);
    result.deviation = config.by_channel("image_std", usual.deviation);
    config.require(std::ranges::min(result.deviation) > 0, "image_std", "above 0");
  }
  return result;
}

isobit::Tensor read_weight(const isobit::Device& cpu, const std::string& path,
                           const std::string& name, const isobit::Shape& shape) {
  isobit::Tensor weight = isobit::load(path + ":" + name, cpu);
  const auto fail = [&](const std::string& cause) {
    refuse(fmt::format("{}: tensor {} {}", path, name, cause));
  };
  if (weight.shape() != shape) {
    fail(fmt::format("is {}, but {} makes it {}", isobit::shape_text(weight.shape()), config_file,
                     isobit::shape_text(shape)));
  }
  // Anything narrower is quantised, and has scales that this program does not know.
  const isobit_dtype_info& dtype = isobit::describe(weight.dtype());
  if (dtype.type_class != ISOBIT_CLASS_FLOAT || dtype.bits < 16)
    fail(fmt::format("is {}, but must be f64, f32, f16 or bf16", dtype.name));
  if (weight.dtype() != ISOBIT_F32) weight = cast(weight, ISOBIT_F32);
  // An exact mean cannot overflow.
  if (!std::isfinite(mean(weight).to_vector<float>().front())) fail("holds a NaN or an infinity");
  return weight;
}

}  // namespace

Checkpoint open_checkpoint(const isobit::Device& cpu, const ModelFiles& files) {
  Checkpoint checkpoint;
  const Config config(files.find(config_file));
  checkpoint.labels = read_labels(config);
  checkpoint.model.architecture = read_architecture(config, std::ssize(checkpoint.labels));
  // A model that was saved without its image processor has the usual one.
  if (const auto path = files.find(preprocessor_file); exists(symlink_status(path))) {
    checkpoint.preprocessing =
        read_preprocessing(Config(path), checkpoint.model.architecture.image);
  }
  checkpoint.model.weights = std::bind_front(read_weight, cpu, files.find(weights_file).string());
  return checkpoint;
}

}  // namespace vit
