#include <cstring>
#include <optional>

#include "host/mpi/collectives.hpp"
#include "host/mpi/shard.hpp"

namespace isobit::mpi {
namespace {

// Up to so many, it pays to copy a device's contributions to the host, which can tell a tie.
constexpr int64_t most_copied = 16;

class Contributions final : public Shard {
 public:
  // `x` has a row for each, in C order.
  Contributions(const Worker& worker, Held x, Dtype out_dtype, bool is_mean)
      : worker_(worker), x_(std::move(x)) {
    const int64_t count = x_.size(0);
    const int64_t bytes = element_bytes(x_.dtype());
    rounding = {.dtype = x_.dtype(), .out_dtype = out_dtype, .is_mean = is_mean};
    sums = x_.size(1);
    offer = {Offer::Form::pairs, 3, sizeof(double), count};
    if (count <= Offer::most_rows && count * bytes <= offer.rows * offer.bytes) {
      offer = {Offer::Form::terms, count, bytes, count};
    } else if (!worker.is_host() && count > most_copied && out_dtype != ISOBIT_F64) {
      offer = {Offer::Form::rounded, 1, sizeof(double), count};
    }
  }

  void estimate(Range piece, std::byte* room, Rows& rows) const override {
    if (offer.form == Offer::Form::pairs) return add_in_pairs(piece, room);
    if (offer.form == Offer::Form::rounded) {
      return read(worker_.run("sum", {x_.narrow(1, piece)}, {{"axis", 0}}, ISOBIT_F64),
                  {0, piece.count}, room);
    }
    for (int64_t row = 0; row < offer.rows; ++row)
      rows.at(row) = on_host(row, piece, room + row * piece.count * offer.bytes);
  }

  [[nodiscard]] Held accumulate(std::span<const int64_t> indices) const override {
    const Held places = worker_.create(ISOBIT_I64, {std::ssize(indices)}, indices.data());
    const int64_t step = most_gathered / std::ssize(indices);
    Held total;
    for (int64_t first = 0; first == 0 || first < x_.size(0); first += step) {
      const Held rows = x_.narrow(0, {first, std::min(step, x_.size(0) - first)});
      const Held part = add_rows(worker_.run("take", {rows, places}, {{"axis", 1}}));
      total = first == 0 ? part : worker_.run("merge_partials", {total, part});
    }
    return total;
  }

  [[nodiscard]] Held accumulate(Range piece) const override {
    return add_rows(x_.narrow(1, piece));
  }

 private:
  [[nodiscard]] Held add_rows(const Held& rows) const {
    return worker_.run("partial_sum", {rows}, {{"axis", 0}});
  }

  // Uses `room` only if it must copy.
  const std::byte* on_host(int64_t row, Range piece, std::byte* room) const {
    const Range elements{row * sums + piece.first, piece.count};
    if (worker_.is_host()) return host_address(x_, elements.first);
    read(x_, elements, room);
    return room;
  }

  void add_in_pairs(Range piece, std::byte* room) const {
    const int64_t bytes = element_bytes(x_.dtype());
    auto* const high = reinterpret_cast<double*>(room);
    double* const low = high + piece.count;
    double* const lost = low + piece.count;
    const Bytes copies = allocate(worker_.is_host() ? 0 : most_copied * piece.count * bytes);
    for (int64_t first = 0; first < x_.size(0); first += most_copied) {
      std::vector<const std::byte*> rows;
      for (int64_t row = first; row < std::min(first + most_copied, x_.size(0)); ++row) {
        const int64_t place = worker_.is_host() ? 0 : (row - first) * piece.count * bytes;
        rows.push_back(on_host(row, piece, copies.get() + place));
      }
      for (int64_t at = 0; at < piece.count; at += PairSums::most) {
        PairSums block(std::min(PairSums::most, piece.count - at));
        if (first > 0) block.merge(high + at, low + at, lost + at);
        for (const std::byte* row : rows) block.add(x_.dtype(), row + at * bytes);
        std::copy_n(block.high.begin(), block.count, high + at);
        std::copy_n(block.low.begin(), block.count, low + at);
        std::copy_n(block.lost.begin(), block.count, lost + at);
      }
    }
  }

  const Worker& worker_;
  Held x_;
};

// In whole bytes and C order, with a column for each real sum.
Held as_rows(const Worker& worker, Held x, const Shape& shape) {
  x = worker.cast(x, carrier_of(x.dtype()));
  if (!is_contiguous(x.raw.layout)) x = worker.run("copy", {x});
  const int64_t parts = is_complex(x.dtype()) ? 2 : 1;
  return x.as(describe(x.dtype()).part, {x.size(0), parts * element_count(shape)});
}

}  // namespace

Held allreduce(Team& team, isobit_device device, const isobit_call* given, const isobit_tensor* x) {
  Worker worker;
  std::string description;
  Dtype out_dtype = ISOBIT_NO_DTYPE;
  Shape shape;
  std::optional<Contributions> contributions;
  Held result;
  team.attempt([&] {
    isobit_call call = read_call(given, {"sum", "mean"});
    if (call.attribute_count != 0) invalid("allreduce takes no attributes");
    if (x == nullptr) invalid("x is NULL");
    if (x->layout.rank == 0) invalid("x is a scalar, but needs a first axis, of contributions");
    const Attribute axis("axis", 0);
    const isobit_attribute view = axis.view();
    call.attributes = &view;
    call.attribute_count = 1;
    const Layout output = infer(call, std::array{Held{*x}});
    out_dtype = output.dtype;
    shape.assign(output.shape, output.shape + output.rank);
    description = std::string("the ") + call.op + " in " + dtype_name(out_dtype) +
                  " of contributions that are " + dtype_name(x->layout.dtype) + " " +
                  shape_text(shape);
    worker = {device, call};
    if (const Dtype part = describe(out_dtype).part; is_float(part)) {
      contributions.emplace(worker, as_rows(worker, worker.borrow(*x), shape), part,
                            std::string_view(call.op) == "mean");
    } else {
      result = worker.run("sum", {Held{*x}}, {axis}, ISOBIT_U64);
    }
  });
  team.agree_on(description);
  if (contributions) {
    result = add_shards(team, worker, *contributions);
  } else {
    add_integers(team, result);
  }
  team.attempt(
      [&] { result = worker.cast(result, describe(out_dtype).part).as(out_dtype, shape); });
  team.agree();
  return result;
}

}  // namespace isobit::mpi
