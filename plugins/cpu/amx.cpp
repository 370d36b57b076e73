#include "plugins/cpu/amx.hpp"

#include <oneapi/dnnl/dnnl.hpp>

namespace isobit::cpu {
namespace {

using Plan = dnnl::matmul::primitive_desc;

class PlannedProduct final : public AmxProduct {
 public:
  PlannedProduct(dnnl::engine engine, const Plan& plan)
      : engine_(std::move(engine)), plan_(plan), primitive_(plan) {}

  [[nodiscard]] int64_t scratch_bytes() const override {
    return static_cast<int64_t>(plan_.scratchpad_desc().get_size());
  }

  bool run(const uint32_t* a, const uint32_t* b, void* sums,
           std::byte* scratch) const noexcept override {
    const OneOpenMpThread one_thread;
    try {
      dnnl::stream stream(engine_);
      primitive_.execute(
          stream, {{DNNL_ARG_SRC, {plan_.src_desc(), engine_, const_cast<uint32_t*>(a)}},
                   {DNNL_ARG_WEIGHTS, {plan_.weights_desc(), engine_, const_cast<uint32_t*>(b)}},
                   {DNNL_ARG_DST, {plan_.dst_desc(), engine_, sums}},
                   {DNNL_ARG_SCRATCHPAD, {plan_.scratchpad_desc(), engine_, scratch}}});
      stream.wait();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

 private:
  dnnl::engine engine_;
  Plan plan_;
  dnnl::matmul primitive_;
};

}  // namespace

bool amx_is_usable() {
  constexpr unsigned amx = dnnl_cpu_isa_avx512_core_amx;
  return (dnnl_get_effective_cpu_isa() & amx) == amx;
}

std::unique_ptr<AmxProduct> AmxProduct::make(Dtype dtype, WordProduct size) {
  using Type = dnnl::memory::data_type;
  using Tag = dnnl::memory::format_tag;
  const bool is_i8 = dtype == ISOBIT_I8;
  const int64_t terms = size.words * (is_i8 ? 4 : 2);
  const Type type = is_i8 ? Type::s8 : Type::bf16;
  const OneOpenMpThread one_thread;
  try {
    const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    const dnnl::memory::desc a({size.rows, terms}, type, Tag::ab);
    const dnnl::memory::desc b({terms, size.columns}, type,
                               is_i8 ? Tag::BA16a64b4a : Tag::BA16a64b2a);
    const dnnl::memory::desc sums({size.rows, size.columns}, is_i8 ? Type::s32 : Type::f32,
                                  Tag::ab);
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
#if DNNL_VERSION_MAJOR >= 3
    const Plan plan(engine, a, b, sums, attributes);
#else
    const Plan plan({a, b, sums}, attributes, engine);
#endif
    if (std::string_view(plan.impl_info_str()).find("amx") == std::string_view::npos)
      return nullptr;
    return std::make_unique<PlannedProduct>(engine, plan);
  } catch (const dnnl::error&) {
    return nullptr;
  }
}

}  // namespace isobit::cpu
