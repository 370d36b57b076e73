// Attributes and options that own their values.
#pragma once

#include <isobit/attribute.h>
#include <isobit/device_info.h>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace isobit {

// Such as {"axis", {0, 2}}, {"stride", 2} or {"keepdims", true}.
class Attribute {
 public:
  template <std::integral T>
  Attribute(std::string name, T value)
      : name_(std::move(name)),
        type_(std::same_as<T, bool> ? ISOBIT_ATTRIBUTE_FLAG : ISOBIT_ATTRIBUTE_INTEGERS),
        integers_{static_cast<int64_t>(value)} {
    if (std::unsigned_integral<T> && integers_[0] < 0) type_ = ISOBIT_ATTRIBUTE_UNSIGNED;
  }
  Attribute(std::string name, std::vector<int64_t> values)
      : name_(std::move(name)), type_(ISOBIT_ATTRIBUTE_INTEGERS), integers_(std::move(values)) {}
  Attribute(std::string name, std::initializer_list<int64_t> values)
      : Attribute(std::move(name), std::vector<int64_t>(values)) {}
  template <std::floating_point T>
  Attribute(std::string name, T value)
      : name_(std::move(name)), type_(ISOBIT_ATTRIBUTE_REALS), reals_{static_cast<double>(value)} {}
  template <std::floating_point T>
  Attribute(std::string name, const std::vector<T>& values)
      : name_(std::move(name)),
        type_(ISOBIT_ATTRIBUTE_REALS),
        reals_(values.begin(), values.end()) {}
  Attribute(std::string name, std::string text)
      : name_(std::move(name)), type_(ISOBIT_ATTRIBUTE_TEXT), text_(std::move(text)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<int64_t>& integers() const { return integers_; }
  [[nodiscard]] const std::vector<double>& reals() const { return reals_; }
  [[nodiscard]] const std::string& text() const { return text_; }

  // Points into this object.
  [[nodiscard]] isobit_attribute view() const {
    if (type_ == ISOBIT_ATTRIBUTE_REALS) {
      return {name_.c_str(), type_, static_cast<uint32_t>(reals_.size()), reals_.data()};
    }
    if (type_ == ISOBIT_ATTRIBUTE_TEXT) {
      return {name_.c_str(), type_, static_cast<uint32_t>(text_.size()), text_.c_str()};
    }
    return {name_.c_str(), type_, static_cast<uint32_t>(integers_.size()), integers_.data()};
  }

 private:
  std::string name_;
  uint32_t type_;
  std::vector<int64_t> integers_;
  std::vector<double> reals_;
  std::string text_;
};

using Attributes = std::vector<Attribute>;
using Options = std::map<std::string, std::string>;

inline std::vector<isobit_attribute> views_of(const Attributes& attributes) {
  std::vector<isobit_attribute> views;
  for (const Attribute& attribute : attributes) views.push_back(attribute.view());
  return views;
}

inline std::vector<isobit_option> views_of(const Options& options) {
  std::vector<isobit_option> views;
  for (const auto& [key, value] : options) views.push_back({key.c_str(), value.c_str()});
  return views;
}

inline std::span<const int64_t> integers_of(const isobit_attribute& attribute) {
  return {static_cast<const int64_t*>(attribute.values), attribute.count};
}

inline std::span<const double> reals_of(const isobit_attribute& attribute) {
  return {static_cast<const double*>(attribute.values), attribute.count};
}

}  // namespace isobit
