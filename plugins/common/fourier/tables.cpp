#include "plugins/common/fourier/tables.hpp"

#include "plugins/common/host_memory.hpp"

namespace isobit::plugin {
namespace {

constexpr size_t most_kept_shapes = 16;
constexpr int64_t most_kept_elements = int64_t{1} << 21;

template <class T>
Complex<T> operator+(Complex<T> a, Complex<T> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class T>
Complex<T> operator-(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class T>
Complex<T> operator*(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// For a radix of 2 or 4. Element k of the c-th transform lies at c * span + k.
template <class T>
void run_stage(const FourierStage& stage, const Complex<T>* twiddles,
               const std::vector<Complex<T>>& source, std::vector<Complex<T>>& target) {
  const int64_t span = stage.span;
  const int64_t butterflies = std::ssize(source) / stage.radix;
  for (int64_t at = 0; at < butterflies; ++at) {
    const int64_t k = at & (span - 1);
    const auto input = [&](int64_t j) {
      const Complex<T> value = source[at + j * butterflies];
      return j == 0 || span == 1 ? value : value * twiddles[j * span + k];
    };
    Complex<T>* const out = &target[(at - k) * stage.radix + k];
    if (stage.radix == 2) {
      out[0] = input(0) + input(1);
      out[span] = input(0) - input(1);
      continue;
    }
    const Complex<T> odd = input(1) - input(3);
    const Complex<T> turned{odd.im, -odd.re};
    out[0] = (input(0) + input(2)) + (input(1) + input(3));
    out[span] = (input(0) - input(2)) + turned;
    out[2 * span] = (input(0) + input(2)) - (input(1) + input(3));
    out[3 * span] = (input(0) - input(2)) - turned;
  }
}

template <class T>
void add_stages(const FourierShape& shape, FourierTables<T>& tables) {
  const RootsOfUnity<T> root(shape.padded);
  tables.twiddles.resize(shape.padded);
  for (const auto [radix, span, first_root] : shape.stages()) {
    const int64_t step = shape.padded / (span * radix);
    for (int64_t j = 1; j < radix; ++j) {
      for (int64_t k = 0; k < span; ++k) tables.twiddles[j * span + k] = root(j * k * step);
    }
    if (radix % 2 == 0 || first_root < std::ssize(tables.roots)) continue;
    for (int64_t j = 0; j < radix; ++j) tables.roots.push_back(root(j * span * step));
  }
}

template <class T>
void add_folds(const FourierShape& shape, FourierTables<T>& tables) {
  const RootsOfUnity<T> root(2 * shape.length);
  tables.folds.resize(shape.length);
  for (int64_t k = 0; k < shape.length; ++k) {
    const auto [re, im] = root(k);
    tables.folds[k] = {im, shape.fold == FourierShape::Fold::after ? 0 - re : re};
  }
}

template <class T>
void add_convolution(const FourierShape& shape, FourierTables<T>& tables) {
  const RootsOfUnity<T> root(2 * shape.length);
  std::vector<Complex<T>>& filter = tables.filter;
  tables.chirp.resize(shape.length);
  filter.resize(shape.padded);
  for (int64_t j = 0; j < shape.length; ++j) {
    const auto [re, im] = tables.chirp[j] = root(j * j % (2 * shape.length));
    filter[j] = filter[j == 0 ? 0 : shape.padded - j] = {re, 0 - im};
  }
  std::vector<Complex<T>> next(filter.size());
  for (const FourierStage& stage : shape.stages()) {
    run_stage(stage, tables.twiddles.data(), filter, next);
    filter.swap(next);
  }
  const T share = 1 / static_cast<T>(shape.padded);
  for (Complex<T>& value : filter) value = {value.re * share, value.im * share};
}

}  // namespace

template <class T>
FourierTables<T>::FourierTables(const FourierShape& shape) {
  // The tables, what they are made from, and the output and workspace that the first launch
  // touches.
  require_host_memory(sizeof(Complex<T>) * shape.padded * (shape.convolves() ? 7 : 6));
  add_stages(shape, *this);
  if (shape.fold != FourierShape::Fold::none) add_folds(shape, *this);
  if (shape.convolves()) add_convolution(shape, *this);
}

template struct FourierTables<float>;
template struct FourierTables<double>;

// Neither waits for the lock, which in a forked child may be held for ever.
std::shared_ptr<const void> FourierCache::find(const FourierShape& shape) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return nullptr;
  const auto found = std::ranges::find(entries_, shape, &Entry::first);
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->second;
}

void FourierCache::keep(const FourierShape& shape, std::shared_ptr<const void> tables) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || shape.padded > most_kept_elements) return;
  entries_.emplace_front(shape, std::move(tables));
  int64_t elements = 0;
  for (const Entry& entry : entries_) elements += entry.first.padded;
  for (; elements > most_kept_elements || entries_.size() > most_kept_shapes; entries_.pop_back())
    elements -= entries_.back().first.padded;
}

}  // namespace isobit::plugin
