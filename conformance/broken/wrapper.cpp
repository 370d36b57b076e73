#include <dlfcn.h>
#include <fnmatch.h>
#include <isobit/extensions/native.h>

#include <isobit/plugin.hpp>

#include "conformance/broken/fault.hpp"

extern "C" const char* const isobit_fault_name;

namespace isobit::broken {
namespace {

const isobit_host* given_host;
const isobit_plugin* cpu;
isobit_plugin wrapping;
Fault chosen;
thread_local std::array<char, 512> cpu_message;

bool applies(const char* op, Dtype dtype, isobit_mode mode) {
  const std::string name =
      op + ("/" + dtype_name(dtype)) + (mode == ISOBIT_FAST ? "/fast" : "/exact");
  return fnmatch(chosen.where, name.c_str(), FNM_EXTMATCH) == 0;
}

isobit_status prepare(isobit_plugin_device* device, const isobit_request* given,
                      isobit_plugin_kernel** kernel, uint64_t* workspace_bytes) {
  const plugin::Request view(*given);
  isobit_request request = view.raw();
  request.size = std::min<uint32_t>(request.size, sizeof request);
  std::unique_ptr<Plan> plan(new Plan{request.op,
                                      {view.inputs().begin(), view.inputs().end()},
                                      view.output(),
                                      {request.outputs + 1, request.outputs + request.output_count},
                                      view.flag("relu"),
                                      request.threads,
                                      request.chunk,
                                      given});
  // A sparse op's first inputs are indices.
  const bool first_has_values = request.input_count > 0 && request.pattern == nullptr;
  const Layout& values =
      first_has_values ? request.inputs[0] : request.outputs[request.output_count - 1];
  if (applies(request.op, values.dtype, request.mode)) plan->fault = &chosen;
  if (plan->fault != nullptr && chosen.edit_plan != nullptr) chosen.edit_plan(*plan);
  request.inputs = plan->inputs.data();
  uint64_t bytes = 0;
  const isobit_status status = cpu->prepare(device, &request, &plan->good, &bytes);
  if (status != ISOBIT_OK) return status;
  *workspace_bytes = plan->workspace_bytes = std::max(plan->workspace_bytes, bytes);
  *kernel = reinterpret_cast<isobit_plugin_kernel*>(plan.release());
  return status;
}

isobit_status launch(isobit_plugin_kernel* kernel, const isobit_arguments* arguments) {
  Plan& plan = *reinterpret_cast<Plan*>(kernel);
  if (plan.fault == nullptr || plan.fault->launch == nullptr)
    return cpu->launch(plan.good, arguments);
  return to_status(host().fail, [&] {
    Launch launch{plan,
                  {arguments->inputs, arguments->inputs + plan.inputs.size()},
                  arguments->outputs[0],
                  {arguments->outputs + 1, arguments->outputs + 1 + plan.later_outputs.size()},
                  arguments->workspace};
    plan.fault->launch(launch);
    ++plan.launches;
  });
}

void destroy(isobit_plugin_kernel* kernel) {
  const std::unique_ptr<Plan> plan(reinterpret_cast<Plan*>(kernel));
  cpu->destroy(plan->good);
}

const void* extension(const char* name, uint32_t version) {
  static const isobit_bounds_extension bounds{
      sizeof bounds, 0,
      [](isobit_plugin_device*, const char* op, Dtype dtype) -> const isobit_bound* {
        return chosen.declares.size != 0 && applies(op, dtype, ISOBIT_FAST) ? &chosen.declares
                                                                            : nullptr;
      }};
  // Its devices and their memory are the CPU plugin's own.
  if (name == std::string_view(ISOBIT_NATIVE_EXTENSION)) return cpu->extension(name, version);
  return name == std::string_view(ISOBIT_BOUNDS_EXTENSION) && version == ISOBIT_BOUNDS_VERSION
             ? &bounds
             : nullptr;
}

const isobit_plugin* start() {
  for (const auto faults :
       {arithmetic_faults, fourier_faults, memory_faults, sparse_faults, abi_faults}) {
    for (const Fault& fault : faults()) {
      if (fault.name == std::string_view(isobit_fault_name)) chosen = fault;
    }
  }
  if (chosen.name == nullptr) throw Error(ISOBIT_INTERNAL, "there is no such fault");
  void* library = dlopen(CPU_PLUGIN, RTLD_NOW);
  if (library == nullptr) throw Error(ISOBIT_INTERNAL, dlerror());
  static isobit_host overhearing = *given_host;
  overhearing.fail = [](isobit_status status, const char* message) {
    std::snprintf(cpu_message.data(), cpu_message.size(), "%s", message);
    return given_host->fail(status, message);
  };
  cpu = reinterpret_cast<decltype(isobit_plugin_entry)*>(dlsym(library, "isobit_plugin_entry"))(
      &overhearing);
  wrapping = *cpu;
  wrapping.name = chosen.name;
  wrapping.prepare = prepare;
  wrapping.launch = launch;
  wrapping.destroy = destroy;
  wrapping.extension = extension;
  static isobit_plugin edited = wrapping;
  if (chosen.edit_table != nullptr) chosen.edit_table(edited);
  return &edited;
}

}  // namespace

const isobit_host& host() { return *given_host; }
const isobit_plugin& unedited() { return wrapping; }

std::byte* Elements::address(int64_t index) const {
  int64_t offset = 0;
  for (uint32_t axis = layout.rank; axis-- > 0; index /= layout.shape[axis])
    offset += index % layout.shape[axis] * layout.strides[axis];
  return first + offset * width();
}

uint64_t Elements::bits(int64_t index) const {
  uint64_t value = 0;
  std::memcpy(&value, address(index), width());
  return value;
}

Elements Launch::input(size_t index) const {
  return {reinterpret_cast<std::byte*>(inputs[index].memory) + inputs[index].offset,
          plan.inputs[index]};
}

Elements Launch::output() const {
  return {reinterpret_cast<std::byte*>(target.memory) + target.offset, plan.output};
}

Elements Launch::later_output(size_t index) const {
  return {reinterpret_cast<std::byte*>(later_targets[index].memory) + later_targets[index].offset,
          plan.later_outputs[index]};
}

void Launch::good() const {
  std::vector<isobit_binding> targets = later_targets;
  targets.insert(targets.begin(), target);
  const isobit_arguments arguments{sizeof arguments, 0, inputs.data(), targets.data(), workspace};
  const isobit_status status = cpu->launch(plan.good, &arguments);
  if (status != ISOBIT_OK) throw Error(status, cpu_message.data());
}

void Launch::map(const std::function<double(double, double)>& compute) const {
  const Elements a = input(0);
  const Elements b = input(inputs.size() - 1);
  const Elements result = output();
  for (int64_t index = 0; index < result.size(); ++index)
    result.set(index, compute(a.get(index), b.get(index)));
}

void Launch::sum(const std::function<double(std::vector<double>&)>& add,
                 double (*read)(double)) const {
  const Elements result = output();
  const Elements a = input(0);
  for (int64_t index = 0; index < result.size(); ++index) {
    std::vector<double> terms;
    if (plan.op == "matmul") {
      const int64_t depth = a.layout.shape[a.layout.rank - 1];
      const int64_t rows = a.layout.shape[a.layout.rank - 2];
      const int64_t columns = plan.output.shape[plan.output.rank - 1];
      const Elements b = input(1);
      for (int64_t term = 0; term < depth; ++term) {
        terms.push_back(
            read(a.get(index / columns * depth + term)) *
            read(b.get((index / columns / rows * depth + term) * columns + index % columns)));
      }
      if (inputs.size() == 3) terms.push_back(read(input(2).get(index)));
    } else {
      Elements starts = a;
      std::ranges::copy(plan.output.shape, starts.layout.shape);
      Elements line{starts.address(index), a.layout};
      for (uint32_t axis = 0; axis < a.layout.rank; ++axis)
        line.layout.shape[axis] /= plan.output.shape[axis];
      for (int64_t term = 0, count = line.size(); term < count; ++term)
        terms.push_back(read(line.get(term)));
    }
    const double divisor = plan.op == "mean" ? static_cast<double>(terms.size()) : 1;
    const double total = add(terms) / divisor;
    result.set(index, plan.relu && total <= 0 ? 0 : total);
  }
}

}  // namespace isobit::broken

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  isobit::broken::given_host = host;
  const isobit_plugin* table = nullptr;
  isobit::to_status(host->fail, [&] { table = isobit::broken::start(); });
  return table;
}
