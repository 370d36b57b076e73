// The list of benchmarks.
#pragma once

#include <isobit/cpp/layout.hpp>
#include <string>
#include <vector>

#include "tools/bench/peer.hpp"

namespace isobit::bench {

struct Benchmark {
  std::string name;  // OP/DTYPE/SIZE
  std::string op;
  Dtype dtype;
  Dtype out_dtype;
  std::vector<Shape> inputs;
  Work peer_work;
  // Whether it runs, unless told otherwise, with each thread count and chunk size that `conform`
  // tries.
  bool sweeps = false;
  bool positive = false;  // Whether its input must be.
  int64_t generated = 0;  // The elements that an op with no inputs makes.
};

std::vector<Benchmark> list_benchmarks();

}  // namespace isobit::bench
