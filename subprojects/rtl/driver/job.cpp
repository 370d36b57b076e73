#include "job.hpp"

namespace rtl {
namespace {

using isobit::plugin::Request;

bool is_integer(isobit::Dtype dtype) {
  const uint32_t type_class = isobit::describe(dtype).type_class;
  return type_class == ISOBIT_CLASS_SIGNED || type_class == ISOBIT_CLASS_UNSIGNED;
}

Operation read_operation(const Request& request) {
  const std::string op(request.op());
  const auto of_f32_or = [&](Operation operation, bool (*takes)(isobit::Dtype)) {
    const isobit::Dtype dtype = request.inputs()[0].dtype;
    if (dtype != ISOBIT_F32 && !takes(dtype))
      request.refuse(op + " of " + isobit::dtype_name(dtype));
    return operation;
  };
  if (op == "matmul") return of_f32_or(Operation::dot, [](auto type) { return type == ISOBIT_I8; });
  if (op == "sum") return of_f32_or(Operation::sum, [](auto) { return false; });
  if (op == "add") return of_f32_or(Operation::add, is_integer);
  if (op == "mul") return of_f32_or(Operation::multiply, is_integer);
  if (op == "less") return of_f32_or(Operation::less, is_integer);
  if (op == "relu") return of_f32_or(Operation::pass, is_integer);
  request.refuse("the op " + op);
}

void read_product(const Request& request, Job& job) {
  request.refuse_attributes_but({"relu", "saturate", "shift"});
  const uint32_t last = job.output.rank - 1;
  const auto along = [](const isobit::Layout& layout, uint32_t axis) {
    return Lines{Axes(layout, ~(1U << axis)), Axes(layout, 1U << axis)};
  };
  job.a = along(job.inputs[0], last);
  job.b = along(job.inputs[1], last - 1);
  job.rows = job.output.shape[last - 1];
  job.columns = job.output.shape[last];
  if (job.inputs.size() == 3) job.setup.bias_type = job.inputs[2].dtype;
  for (const int64_t shift : request.integers("shift")) job.setup.shift = shift;
  job.setup.relu = request.flag("relu");
  job.setup.saturate = request.flag("saturate");
}

void read_sum(const Request& request, Job& job) {
  request.refuse_attributes_but({"axis"});
  if (isobit::describe(job.output.dtype).type_class != ISOBIT_CLASS_FLOAT) {
    request.refuse("a sum into " + isobit::dtype_name(job.output.dtype));
  }
  uint32_t reduced = 0;
  for (const int64_t axis : request.integers("axis")) reduced |= 1U << axis;
  job.a = {Axes(job.inputs[0], ~reduced), Axes(job.inputs[0], reduced)};
  job.rows = job.a.starts.count();
}

void read_elementwise(const Request& request, Job& job) {
  request.refuse_attributes_but({});
  job.a = {Axes(job.inputs[0]), Axes()};
  if (job.inputs.size() == 2) job.b = {Axes(job.inputs[1]), Axes()};
  job.rows = job.a.starts.count();
  job.setup.rectify = job.setup.operation == Operation::pass;
}

}  // namespace

Job read_job(const Request& request) {
  Job job{.setup = {read_operation(request), request.inputs()[0].dtype, request.output().dtype},
          .inputs = {request.inputs().begin(), request.inputs().end()},
          .output = request.output()};
  switch (job.setup.operation) {
    case Operation::dot: read_product(request, job); break;
    case Operation::sum: read_sum(request, job); break;
    default: read_elementwise(request, job);
  }
  return job;
}

}  // namespace rtl
