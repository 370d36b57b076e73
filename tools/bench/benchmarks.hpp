// The list of benchmarks.
#pragma once

#include <isobit/isobit.hpp>
#include <string>
#include <vector>

#include "conformance/cases/structures.hpp"
#include "examples/vit/model.hpp"
#include "tools/bench/peer.hpp"

namespace isobit::bench {

// The Poisson matrix with `ties` has a vector that makes its rows' sums ties.
enum class Sparse : uint8_t { none, poisson, ties, skewed };

enum class Overhead : uint8_t {
  none,
  prepared,
  unprepared,
  queued,
  graph,
  graph_beside_queued,
  open
};

struct Measurement;

struct Benchmark {
  std::string name;  // OP/DTYPE/SIZE
  std::string op;
  Dtype dtype;
  Dtype out_dtype = ISOBIT_NO_DTYPE;
  std::vector<Shape> inputs;  // Without a sparse matrix, which comes before them.
  Work peer_work;
  // Whether it runs, unless told otherwise, with each thread count and chunk size that `conform`
  // tries.
  bool sweeps = false;
  bool positive = false;  // Whether its input must be.
  int64_t generated = 0;  // The elements that an op with no inputs makes.
  Dtype peer_dtype = dtype;
  Attributes attributes{};
  Product product{};
  Convolution convolution{};
  Sparse sparse = Sparse::none;
  bool constant_b = false;
  // Of its inputs. The peer is then isobit itself, on the usual ones.
  const conformance::Structure* structure = nullptr;
  // For what is no single launch of `op`.
  Measurement (*measure)(const Device&, const Benchmark&, const Settings&) = nullptr;
  Overhead overhead = Overhead::none;
  const vit::Architecture* model = nullptr;
  bool has_fast_kernel = false;  // Or else fast mode is timed only on request.
  bool slow_on_cpus = false;     // Then it runs there only if a filter is its very name.
};

std::vector<Benchmark> list_benchmarks();
std::vector<Benchmark> list_products();

// Variants, each with a name of its own.
Benchmark swept(Benchmark benchmark);
Benchmark with_structure(Benchmark benchmark, const conformance::Structure& structure);

}  // namespace isobit::bench
