#include <optional>

#include "host/mpi/collectives.hpp"
#include "host/mpi/shard.hpp"

namespace isobit::mpi {
namespace {

// This rank's share of a product, with the transposes applied.
struct Product {
  Worker worker;
  std::vector<Held> inputs;
  Attributes ending;  // What is done to each sum.
  Dtype out_dtype = ISOBIT_NO_DTYPE;
  std::string description;

  [[nodiscard]] int64_t rows() const { return inputs[0].size(0); }
  [[nodiscard]] int64_t terms() const { return inputs[0].size(1); }
  [[nodiscard]] int64_t columns() const { return inputs[1].size(1); }
  [[nodiscard]] bool has_bias() const { return inputs.size() == 3; }
};

int64_t attribute_of(const isobit_call& call, std::string_view name) {
  for (const isobit_attribute& attribute : std::span(call.attributes, call.attribute_count)) {
    if (attribute.name == name) return integers_of(attribute)[0];
  }
  return 0;
}

Product read_product(isobit_device device, const isobit_call& call, isobit_mpi_split split,
                     std::span<const isobit_tensor> inputs) {
  const bool by_rows = split == ISOBIT_MPI_SPLIT_ROWS;
  if (!by_rows && split != ISOBIT_MPI_SPLIT_TERMS)
    invalid("split is " + std::to_string(split) + ", which is neither by rows nor by terms");
  Product product{{device, call}};
  for (const isobit_tensor& input : inputs) product.inputs.push_back({input});
  product.out_dtype = infer(call, product.inputs).dtype;
  for (Held& input : product.inputs) input = product.worker.borrow(input.raw);
  for (const auto& [side, name] : {std::pair{0, "a"}, {1, "b"}}) {
    Held& input = product.inputs[side];
    if (input.raw.layout.rank != 2) {
      invalid(name + (" is " + shape_text(shape_of(input.raw.layout))) + ", but needs two axes");
    }
    if (attribute_of(call, std::string("transpose_") + name) != 0) input = input.transpose();
  }
  const auto text = [](int64_t size, bool is_split) {
    return is_split ? "*" : std::to_string(size);
  };
  const std::string terms = text(product.terms(), !by_rows);
  product.description = "the product in " + dtype_name(product.out_dtype) + " of " +
                        dtype_name(inputs[0].layout.dtype) + " " + text(product.rows(), by_rows) +
                        "x" + terms + " and " + terms + "x" + std::to_string(product.columns());
  if (product.has_bias()) {
    product.description += " with a bias of " + dtype_name(inputs[2].layout.dtype);
    if (!by_rows) product.description += " " + shape_text(shape_of(inputs[2].layout));
  }
  for (const char* name : {"relu", "shift", "saturate"}) {
    const int64_t value = attribute_of(call, name);
    if (value == 0) continue;
    product.ending.emplace_back(name, value);
    product.description += std::string(", ") + name + "=" + std::to_string(value);
  }
  return product;
}

Held multiply_by_rows(Team& team, const Product& product) {
  constexpr int64_t piece_elements = int64_t{1} << 20;
  const Worker& worker = product.worker;
  const Dtype carrier = carrier_of(product.out_dtype);
  Held own;
  std::vector<Range> parts;  // Each rank's rows, and later its elements.
  team.attempt([&] {
    own = worker.cast(worker.run("matmul", product.inputs, product.ending, product.out_dtype),
                      carrier);
    parts.resize(team.size());
  });
  team.agree();
  team.gather(Range{0, product.rows()}, parts);
  Window window;
  team.attempt([&] {
    int64_t rows = 0;
    for (Range& part : parts) {
      const int64_t first = rows * product.columns();
      rows += part.count;
      part = {first, element_count(std::array{rows, product.columns()}) - first};
    }
    window = {worker, worker.create(carrier, {rows, product.columns()}), piece_elements};
  });
  team.agree();
  const int64_t bytes = element_bytes(carrier);
  for (int64_t first = 0; first < parts.back().end(); first += piece_elements) {
    const Range piece{first, std::min(piece_elements, parts.back().end() - first)};
    const auto in_piece = [&](int rank) {
      const int64_t start = std::clamp<int64_t>(parts[rank].first - first, 0, piece.count);
      return Range{start, std::clamp<int64_t>(parts[rank].end() - first, 0, piece.count) - start};
    };
    std::byte* const outputs = window.open(piece);
    team.attempt([&] {
      const Range part = in_piece(team.rank());
      read(own, {first + part.first - parts[team.rank()].first, part.count},
           outputs + part.first * bytes);
    });
    team.complete(outputs, [&](int rank) { return in_bytes(in_piece(rank), bytes); });
    team.attempt([&] { window.close(piece); });
  }
  return window.tensor();
}

class Terms final : public Shard {
 public:
  Terms(const Product& product, bool adds_bias) : worker_(product.worker) {
    for (const Held& input : product.inputs)
      inputs_.push_back(worker_.cast(input, carrier_of(input.dtype())));
    rounding = {
        .dtype = inputs_[0].dtype(),
        .out_dtype = product.out_dtype,
        .relu = !product.ending.empty(),
        .has_f64 = inputs_[0].dtype() == ISOBIT_F64 || inputs_.back().dtype() == ISOBIT_F64};
    sums = element_count(std::array{product.rows(), product.columns()});
    line = product.columns();
    // A sum that was rounded to f64 cannot decide an f64.
    has_estimates = product.out_dtype != ISOBIT_F64;
    offer = {Offer::Form::rounded, 1, sizeof(double), product.terms()};
    if (adds_bias && product.has_bias()) {
      inputs_[2] = inputs_[2].broadcast({product.rows(), product.columns()});
    } else {
      inputs_.resize(2);
      if (product.terms() == 0) offer = {};
    }
  }

  void estimate(Range piece, std::byte* room, Rows&) const override {
    std::vector<Held> inputs = inputs_of(piece);
    if (inputs.size() == 3) inputs[2] = worker_.cast(inputs[2], ISOBIT_F64);
    read(worker_.run("matmul", inputs, {}, ISOBIT_F64), {0, piece.count}, room);
  }

  [[nodiscard]] Held accumulate(Range piece) const override { return multiply(inputs_of(piece)); }

  // As a batch of dot products, of lines that it gathers a stretch at a time.
  [[nodiscard]] Held accumulate(std::span<const int64_t> indices) const override {
    const int64_t count = std::ssize(indices);
    const auto upload = [&](auto place_of) {
      std::vector<int64_t> places(count);
      std::ranges::transform(indices, places.begin(), place_of);
      return worker_.create(ISOBIT_I64, {count}, places.data());
    };
    const Held rows = upload([&](int64_t index) { return index / line; });
    const Held columns = upload([&](int64_t index) { return index % line; });
    const int64_t terms = inputs_[0].size(1);
    const int64_t step = most_gathered / 2 / count;
    Held total;
    for (int64_t first = 0; first == 0 || first < terms; first += step) {
      const Range stretch{first, std::min(step, terms - first)};
      const auto gather = [&](const Held& lines, const Held& places, const Shape& shape) {
        return worker_.run("take", {lines.narrow(1, stretch), places}, {{"axis", 0}})
            .as(lines.dtype(), shape);
      };
      std::vector inputs{gather(inputs_[0], rows, {count, 1, stretch.count}),
                         gather(inputs_[1].transpose(), columns, {count, stretch.count, 1})};
      if (first == 0 && inputs_.size() == 3) {
        inputs.push_back(worker_.run("take", {inputs_[2], upload(std::identity())})
                             .as(inputs_[2].dtype(), {count, 1, 1}));
      }
      total =
          first == 0 ? multiply(inputs) : worker_.run("merge_partials", {total, multiply(inputs)});
    }
    return total;
  }

 private:
  [[nodiscard]] std::vector<Held> inputs_of(Range piece) const {
    const Range rows{piece.first / line, std::max<int64_t>(piece.count / line, 1)};
    const Range columns{piece.first % line, std::min(piece.count, line)};
    std::vector inputs{inputs_[0].narrow(0, rows), inputs_[1].narrow(1, columns)};
    if (inputs_.size() == 3) inputs.push_back(inputs_[2].narrow(0, rows).narrow(1, columns));
    return inputs;
  }

  [[nodiscard]] Held multiply(const std::vector<Held>& inputs) const {
    return worker_.run("partial_matmul", inputs, {{"wide", rounding.has_f64}});
  }

  const Worker& worker_;
  std::vector<Held> inputs_;
};

Held multiply_floats_by_terms(Team& team, const Product& product) {
  std::optional<Terms> terms;
  team.attempt([&] { terms.emplace(product, team.rank() == 0); });
  team.agree();
  Held sums = add_shards(team, product.worker, *terms);
  team.attempt([&] { sums = sums.as(sums.dtype(), {product.rows(), product.columns()}); });
  return sums;
}

Held multiply_integers_by_terms(Team& team, const Product& product) {
  const Worker& worker = product.worker;
  const std::vector<Held>& inputs = product.inputs;
  Held sums;
  team.attempt([&] {
    std::vector own{inputs[0], inputs[1]};
    if (team.rank() == 0 && product.has_bias()) own.push_back(worker.cast(inputs[2], ISOBIT_I32));
    sums = worker.run("matmul", own, {}, ISOBIT_I32);
  });
  team.agree();
  add_integers(team, sums);
  // The sums are the bias of a product with no terms, which ends them as one process would.
  team.attempt([&] {
    sums = worker.run("matmul", {inputs[0].narrow(1, {}), inputs[1].narrow(0, {}), sums},
                      product.ending, product.out_dtype);
  });
  return sums;
}

}  // namespace

Held matmul(Team& team, isobit_device device, const isobit_call* call, isobit_mpi_split split,
            std::span<const isobit_tensor> inputs) {
  Product product;
  team.attempt([&] { product = read_product(device, read_call(call, {"matmul"}), split, inputs); });
  team.agree_on(product.description);
  Held result = split == ISOBIT_MPI_SPLIT_ROWS ? multiply_by_rows(team, product)
                : is_float(product.out_dtype)  ? multiply_floats_by_terms(team, product)
                                               : multiply_integers_by_terms(team, product);
  team.attempt([&] { result = product.worker.cast(result, product.out_dtype); });
  team.agree();
  return result;
}

}  // namespace isobit::mpi
