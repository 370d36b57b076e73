#include "plugins/cpu/fourier_sweeps.hpp"

#include <cmath>
#include <limits>

namespace isobit::cpu {
namespace {

using Fold = plugin::FourierShape::Fold;

bool is_dense(const FourierLine& line, int64_t count) {
  return line.step == 2 && line.to_imag == 1 && line.imag_parts == count && line.period == 0;
}

template <class T>
T canonical(T value) {
  return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
}

}  // namespace

template <class T>
FourierSweeps<T>::FourierSweeps(const plugin::Fourier& problem, const FourierKernelsOf<T>& kernels,
                                std::shared_ptr<const FourierTiles<T>> tiles)
    : problem_(problem), kernels_(kernels), tiles_(std::move(tiles)) {
  const auto [real, fold, length, padded] = problem.shape;
  const int64_t inputs = length + (fold == Fold::before ? 1 : 0);
  const bool gathers = !is_dense(problem.input, inputs);
  const bool scatters = !is_dense(problem.output, length + (fold == Fold::after ? 1 : 0));
  if (gathers || scatters || fold != Fold::none || padded != length)
    offsets_[work] = arena_.add<Complex<T>>(padded);
  if (fold != Fold::none) offsets_[spare] = arena_.add<Complex<T>>(length + 1);
  if (!tiles_->is_short())
    offsets_[middle] = arena_.add<T>(tiles_->middle_tiles() * tiles_->middle_pitch());

  Array from = !gathers ? input : fold == Fold::before ? spare : work;
  const Array to = !scatters ? output : fold == Fold::after ? spare : work;
  const auto scale = static_cast<T>(problem.scale);
  if (gathers) add_gather(from, inputs);
  if (fold == Fold::before) add_fold(std::exchange(from, work), work, {});
  if (fold == Fold::after) {
    add_transform(from, work, {});
    add_fold(work, to, {.scale = scale});
  } else {
    add_transform(from, to, {problem.inverse, problem.inverse, scale});
  }
  if (scatters) add_scatter(to);
}

template <class T>
auto FourierSweeps<T>::row(const isobit_arguments& arguments, int64_t index,
                           std::byte* memory) const -> Row {
  const auto start = [&](isobit_binding binding, const FourierLine& line) {
    return array_at<Complex<T>>(address_of(binding),
                                walk_offset(&line.rows, index) * int64_t{sizeof(T)});
  };
  const auto own = [&](Array array) { return array_at<Complex<T>>(memory, offsets_[array]); };
  return {start(arguments.inputs[0], problem_.input), start(arguments.outputs[0], problem_.output),
          own(work), own(spare), own(middle)};
}

// run(row, first, end, tile) does those units of one row.
template <class T>
template <class Run>
void FourierSweeps<T>::add(int64_t units, Run run) {
  sweeps_.push_back({units, [run](std::span<const Row> rows, Range range, T* tile) {
                       for (const Row& row : rows)
                         run(row, range.first, range.first + range.count, tile);
                     }});
}

template <class T>
void FourierSweeps<T>::add_gather(Array to, int64_t count) {
  add(count, [&line = problem_.input, to](const Row& row, int64_t first, int64_t end, T*) {
    const T* const source = reinterpret_cast<const T*>(row[input]);
    for (int64_t at = first; at < end; ++at) {
      const bool mirrored = line.period != 0 && 2 * at > line.period;
      const int64_t index = mirrored ? line.period - at : at;
      const bool has_imag = index < line.imag_parts && (index != 0 || line.period == 0);
      const T imag = has_imag ? source[index * line.step + line.to_imag] : 0;
      row[to][at] = {index < line.real_parts ? source[index * line.step] : 0,
                     mirrored ? -imag : imag};
    }
  });
}

template <class T>
void FourierSweeps<T>::add_scatter(Array from) {
  const FourierLine& line = problem_.output;
  add(line.real_parts, [&line, from](const Row& row, int64_t first, int64_t end, T*) {
    T* const target = reinterpret_cast<T*>(row[output]);
    for (int64_t at = first; at < end; ++at) {
      target[at * line.step] = row[from][at].re;
      if (at >= line.imag_parts) continue;
      target[at * line.step + line.to_imag] = at != 0 || line.period == 0 ? row[from][at].im : 0;
    }
  });
}

template <class T>
void FourierSweeps<T>::add_fold(Array from, Array to, Ends<T> ends) {
  const int64_t length = problem_.shape.length;
  add(length, [=, this](const Row& row, int64_t first, int64_t end, T*) {
    const Complex<T>* const source = row[from];
    kernels_.fold(source, tiles_->tables().folds.data(), row[to], length,
                  std::max<int64_t>(first, 1), end, problem_.inverse ? 1 : 0.5, ends);
    if (first != 0) return;
    const auto [re, im] = source[0];
    if (problem_.inverse) {
      row[to][0] = {re + source[length].re, re - source[length].re};
    } else {
      row[to][0] = {canonical((re + im) * ends.scale), 0};
      row[to][length] = {canonical((re - im) * ends.scale), 0};
    }
  });
}

template <class T>
void FourierSweeps<T>::add_stages(Array from, Array to, Ends<T> ends) {
  const TileStages<T> first = tiles_->half(0);
  if (tiles_->is_short()) {
    sweeps_.push_back({1, [=, this](std::span<const Row> rows, Range, T* tile) {
                         std::array<const Complex<T>*, most_fourier_lanes> sources;
                         std::array<Complex<T>*, most_fourier_lanes> targets;
                         for (size_t index = 0; index < rows.size(); ++index) {
                           sources[index] = rows[index][from];
                           targets[index] = rows[index][to];
                         }
                         kernels_.rows(first, tiles_->twiddles(0), {sources.data(), rows.size()},
                                       targets.data(), ends, tile);
                       }});
    return;
  }
  const TileStages<T> second = tiles_->half(1);
  const int64_t lanes = kernels_.lanes;
  const int64_t pitch = tiles_->middle_pitch();
  add(divide_up(second.length, lanes), [=, this](const Row& row, int64_t at, int64_t end, T* tile) {
    for (; at < end; ++at) {
      kernels_.first_half(first, tiles_->twiddles(0), second, row[from], at * lanes, ends, tile,
                          reinterpret_cast<T*>(row[middle]), pitch);
    }
  });
  add(tiles_->middle_tiles(), [=, this](const Row& row, int64_t at, int64_t end, T*) {
    for (; at < end; ++at) {
      kernels_.second_half(second, tiles_->twiddles(1, at),
                           reinterpret_cast<T*>(row[middle]) + at * pitch, row[to] + at * lanes,
                           first.length, first.length - at * lanes, ends);
    }
  });
}

template <class T>
void FourierSweeps<T>::add_product(Array from, const std::vector<Complex<T>>& factors, Array to,
                                   int64_t count, Ends<T> ends) {
  add(count, [=, this, &factors](const Row& row, int64_t first, int64_t end, T*) {
    const int64_t split = std::clamp(std::ssize(factors), first, end);
    kernels_.multiply(row[from], factors.data(), row[to], first, split, ends);
    std::fill(row[to] + split, row[to] + end, Complex<T>{});
  });
}

template <class T>
void FourierSweeps<T>::add_transform(Array from, Array to, Ends<T> ends) {
  const plugin::FourierShape& shape = problem_.shape;
  if (!shape.convolves()) return add_stages(from, to, ends);
  const plugin::FourierTables<T>& tables = tiles_->tables();
  add_product(from, tables.chirp, work, shape.padded, {.swap_source = ends.swap_source});
  add_stages(work, work, {});
  add_product(work, tables.filter, work, shape.padded, {.swap_target = true});
  add_stages(work, work, {});
  add_product(work, tables.chirp, to, shape.length, {true, ends.swap_target, ends.scale});
}

template class FourierSweeps<float>;
template class FourierSweeps<double>;

}  // namespace isobit::cpu
