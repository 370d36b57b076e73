#include "host/sparse/known_pattern.hpp"

#include "host/process.hpp"
#include "host/transfer.hpp"

namespace isobit::host {
namespace {

std::vector<int64_t> read_indices(const View& view) {
  std::vector<int64_t> indices;
  indices.reserve(static_cast<size_t>(element_count(view.layout)));
  const auto append = [&]<class Index>(std::span<const std::byte> piece, Index index) {
    for (size_t at = 0; at < piece.size(); at += sizeof index) {
      std::memcpy(&index, &piece[at], sizeof index);
      indices.push_back(index);
    }
  };
  stream_out(view, [&](std::span<const std::byte> piece) {
    view.layout.dtype == ISOBIT_I32 ? append(piece, int32_t{}) : append(piece, int64_t{});
  });
  return indices;
}

void add_mark(const View& view, const std::shared_ptr<KnownPattern>& known, bool owns) {
  const Extent extent = check_layout(view.layout);
  view.buffer->marks.add({view.offset, view.layout, view.offset + extent.begin,
                          view.offset + extent.end, known, owns ? known : nullptr});
}

std::shared_ptr<KnownPattern> marked_on(const View& offsets, const View& columns) {
  std::shared_ptr<KnownPattern> known =
      columns.buffer->marks.with_columns(columns.offset, columns.layout);
  const bool is_whole =
      known && offsets.buffer->marks.hold_offsets(known, offsets.offset, offsets.layout);
  return is_whole ? known : nullptr;
}

bool is_shared(const View& offsets, const View& columns) {
  return offsets.buffer->is_shared() || columns.buffer->is_shared();
}

}  // namespace

bool KnownPattern::is_trusted(const View& offsets, const View& columns) {
  return !is_shared(offsets, columns) && marked_on(offsets, columns);
}

std::shared_ptr<KnownPattern> KnownPattern::of(const View& offsets, const View& columns) {
  std::shared_ptr<KnownPattern> known = marked_on(offsets, columns);
  if (known && !is_shared(offsets, columns)) return known;
  in_context("offsets", [&] { check_bounds(offsets, check_layout(offsets.layout)); });
  in_context("columns", [&] { check_bounds(columns, check_layout(columns.layout)); });
  check_csr_layouts(offsets.layout, columns.layout, nullptr);
  const bool may_change = offsets.buffer->pending_writes + columns.buffer->pending_writes > 0;
  auto read = std::make_shared<const Pattern>(read_indices(offsets), read_indices(columns));
  if (known && known->pattern()->equals(*read)) return known;
  known = std::make_shared<KnownPattern>(std::move(read));
  if (!may_change) mark(known, offsets, columns);
  return known;
}

void KnownPattern::mark(const std::shared_ptr<KnownPattern>& known, const View& offsets,
                        const View& columns) {
  add_mark(columns, known, true);
  add_mark(offsets, known, false);
}

std::shared_ptr<const Kernel> KnownPattern::kernel(std::string_view key) {
  const std::lock_guard lock(state_mutex());
  const auto found = std::ranges::find(kernels_, key, &Kept::first);
  if (found == kernels_.end()) return nullptr;
  std::rotate(kernels_.begin(), found, found + 1);
  return kernels_.front().second;
}

void KnownPattern::keep(std::string key, std::shared_ptr<const Kernel> kernel) {
  constexpr size_t most_kept = 4;
  Kept oldest;  // It goes after the mutex, since it calls its plugin.
  const std::lock_guard lock(state_mutex());
  if (kernels_.size() == most_kept) {
    oldest = std::move(kernels_.back());
    kernels_.pop_back();
  }
  kernels_.emplace(kernels_.begin(), std::move(key), std::move(kernel));
}

}  // namespace isobit::host
