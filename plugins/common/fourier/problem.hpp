// fft, ifft, rfft and irfft as one problem, in the terms of the recipe in docs/fft.md.
#pragma once

#include <isobit/plugin.hpp>
#include <optional>
#include <vector>

#include "plugins/common/fourier/line.h"

namespace isobit::plugin {

// Makes transforms of `span * radix` elements out of transforms of `span`.
struct FourierStage {
  int64_t radix;
  int64_t span;
  int64_t first_root;  // Of an odd radix, in FourierTables::roots.
};

inline constexpr int64_t largest_radix = 61;

// What the tables depend on.
struct FourierShape {
  // Where a real transform of even length turns into a complex one of half that.
  enum class Fold : uint8_t { none, before, after };

  Dtype real;
  Fold fold;
  int64_t length;  // Of the complex transform.
  int64_t padded;  // That of the stages: the same, or that of Bluestein's convolution.

  bool operator==(const FourierShape&) const = default;
  [[nodiscard]] bool convolves() const { return padded != length; }
  [[nodiscard]] std::vector<FourierStage> stages() const;
};

struct Fourier {
  FourierShape shape;
  bool inverse;
  double scale;  // A value of shape.real.
  int64_t rows;
  FourierLine input;
  FourierLine output;
};

// Nothing for another op.
std::optional<Fourier> read_fourier(const Request& request);

}  // namespace isobit::plugin
