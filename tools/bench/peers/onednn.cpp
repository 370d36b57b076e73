// oneDNN's products and convolutions. Tensors come and go in C order, so each run includes the
// reorders that its primitive needs, but for that of a constant.
#include <array>
#include <oneapi/dnnl/dnnl.hpp>

#include "tools/bench/peers/cpu.hpp"

namespace isobit::bench {
namespace {

using Description = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

// A primitive with a source, weights and a destination, and the reorders around it.
class Pipeline {
 public:
  template <class Plan>
  Pipeline(const Workload& work, const Plan& plan, const std::array<Description, 3>& given)
      : engine_(plan.get_engine()), stream_(engine_) {
    const dnnl::memory source = reordered(hold(given[0], work.a), plan.src_desc());
    const size_t first_for_weights = steps_.size();
    const dnnl::memory weights = reordered(hold(given[1], work.b), plan.weights_desc());
    if (work.constant_b) {
      run();
      steps_.resize(first_for_weights);
    }
    const dnnl::memory result = hold(plan.dst_desc(), work.a);
    steps_.push_back(
        {dnnl::primitive(plan),
         {{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, result}}});
    reordered(result, given[2]);
  }

  void run() {
    for (const auto& [primitive, arguments] : steps_) primitive.execute(stream_, arguments);
    stream_.wait();
  }

 private:
  dnnl::memory hold(const Description& description, std::span<const std::byte> contents) {
    return {description, engine_,
            owners_.emplace_back(allocate(description.get_size(), contents)).get()};
  }

  dnnl::memory reordered(const dnnl::memory& from, const Description& wanted) {
    if (from.get_desc() == wanted) return from;
    dnnl::memory to = hold(wanted, std::array<std::byte, 4096>{});
    steps_.push_back({dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}});
    return to;
  }

  dnnl::engine engine_;
  dnnl::stream stream_;
  std::vector<Memory> owners_;
  std::vector<std::pair<dnnl::primitive, std::unordered_map<int, dnnl::memory>>> steps_;
};

// A reference implementation never wins, and takes minutes.
template <class Plan>
void add_if_tuned(const char* name, const Workload& work, const Plan& plan,
                  const std::array<Description, 3>& given, std::vector<Contender>& peers) {
  if (!plan || std::string_view(plan.impl_info_str()).starts_with("ref")) return;
  peers.push_back(
      contender(name, work.threads,
                [steps = std::make_shared<Pipeline>(work, plan, given)] { steps->run(); }));
}

Contender sgemm_peer(const Workload& work) {
  const Product& size = work.product;
  return contender("oneDNN SGEMM", work.threads,
                   [size, a = allocate(work.a.size(), work.a), b = allocate(work.b.size(), work.b),
                    c = allocate(work.output_bytes, work.a)] {
                     const auto multiply = [&](int64_t batch) {
                       const auto [batches, m, k, n] = size;
                       dnnl::sgemm('N', 'N', m, n, k, 1, a.get() + batch * m * k, k,
                                   b.get() + batch * k * n, n, 0, c.get() + batch * m * n, n);
                     };
                     if (size.batches == 1) return multiply(0);
#pragma omp parallel for
                     for (int64_t batch = 0; batch < size.batches; ++batch) multiply(batch);
                   });
}

constexpr bool may_be_empty = true;

}  // namespace

void add_onednn_matmuls(const Workload& work, std::vector<Contender>& peers) {
  const Type type = work.dtype == ISOBIT_BF16 ? Type::bf16 : Type::f32;
  if (type == Type::f32) peers.push_back(sgemm_peer(work));
  omp_set_num_threads(work.threads);
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const Product& size = work.product;
  const auto matrices = [&](int64_t rows, int64_t columns, bool in_any_layout = false) {
    if (size.batches == 1)
      return Description({rows, columns}, type, in_any_layout ? Tag::any : Tag::ab);
    return Description({size.batches, rows, columns}, type, in_any_layout ? Tag::any : Tag::abc);
  };
  const std::array given{matrices(size.rows, size.terms), matrices(size.terms, size.columns),
                         matrices(size.rows, size.columns)};
  for (const bool packed : {false, true}) {
    if (packed && !work.constant_b) continue;
    const Description b = matrices(size.terms, size.columns, packed);
#if DNNL_VERSION_MAJOR >= 3
    const dnnl::matmul::primitive_desc plan(engine, given[0], b, given[2], {}, may_be_empty);
#else
    const dnnl::matmul::primitive_desc plan({given[0], b, given[2]}, engine, may_be_empty);
#endif
    add_if_tuned(type == Type::f32 ? "oneDNN matmul" : "oneDNN bf16 matmul", work, plan, given,
                 peers);
  }
}

void add_onednn_convolutions(const Workload& work, std::vector<Contender>& peers) {
  using Dims = dnnl::memory::dims;
  using Forward = dnnl::convolution_forward;
  omp_set_num_threads(work.threads);
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const Convolution& size = work.convolution;
  Dims filters{size.filters / size.groups, size.channels / size.groups, size.taps, size.taps};
  if (size.groups > 1) filters.insert(filters.begin(), size.groups);
  const auto tensors = [&](Tag images, Tag weights) {
    const int64_t side = size.output_side();
    return std::array{
        Description({size.images, size.channels, size.side, size.side}, Type::f32, images),
        Description(filters, Type::f32, weights),
        Description({size.images, size.filters, side, side}, Type::f32, images)};
  };
  const Dims strides(2, size.stride);
  const Dims padding(2, size.padding());
  const auto kind = dnnl::prop_kind::forward_inference;
  for (const auto& [algorithm, layout] : {std::pair{dnnl::algorithm::convolution_direct, Tag::any},
                                          {dnnl::algorithm::convolution_direct, Tag::nchw},
                                          {dnnl::algorithm::convolution_direct, Tag::nhwc},
                                          {dnnl::algorithm::convolution_winograd, Tag::any}}) {
    const auto [x, w, y] = tensors(layout, Tag::any);
#if DNNL_VERSION_MAJOR >= 3
    const Forward::primitive_desc plan(engine, kind, algorithm, x, w, y, strides, padding, padding,
                                       {}, may_be_empty);
#else
    const Forward::primitive_desc plan({kind, algorithm, x, w, y, strides, padding, padding},
                                       engine, may_be_empty);
#endif
    add_if_tuned("oneDNN convolution", work, plan,
                 tensors(Tag::nchw, size.groups > 1 ? Tag::goihw : Tag::oihw), peers);
  }
}

}  // namespace isobit::bench
