#include "host/python/native/operands.hpp"

namespace isobit::python {
namespace {

// What an array's __array_struct__ points to. Unlike a buffer or DLPack, it serves ml_dtypes too.
struct ArrayInterface {
  static constexpr int writeable = 0x400;

  int two;
  int rank;
  char kind;
  int item_bytes;
  int flags;
  const Py_ssize_t* shape;
  const Py_ssize_t* strides;  // In bytes.
  void* data;
};

bool is_of(const ArrayLibrary& library, nb::handle object) {
  return object.type().is(library.type) || object.type().is(library.other_type);
}

Dtype dtype_in(const ArrayLibrary& library, nb::handle array) {
  static const Name dtype("dtype");
  return nb::cast<Dtype>(look_up(library.codes, dtype.of(array)));
}

bool is_aligned(const void* address, Dtype dtype) {
  return reinterpret_cast<uintptr_t>(address) % element_bytes(dtype) == 0;
}

std::byte* address_of_torch(nb::handle tensor) {
  static const Name data_ptr("data_ptr");
  return static_cast<std::byte*>(PyLong_AsVoidPtr(data_ptr.call_on(tensor).ptr()));
}

nb::object tuple_of(std::span<const int64_t> values) {
  nb::object tuple = checked(PyTuple_New(std::ssize(values)));
  for (Py_ssize_t index = 0; index < std::ssize(values); ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, nb::int_(values[index]).release().ptr());
  }
  return tuple;
}

}  // namespace

std::optional<Operand> Operand::of(nb::handle object) {
  if (is_of(bridge.numpy, object)) {
    Operand operand(Kind::numpy, object);
    if (operand.read_numpy()) return operand;
  } else if (is_of(bridge.torch, object)) {
    Operand operand(Kind::torch, object);
    if (operand.read_torch()) return operand;
  } else if (object.type().is(bridge.tensor_type)) {
    Operand operand(Kind::tensor, object);
    operand.read_tensor();
    return operand;
  } else if (PyLong_Check(object.ptr()) || PyFloat_CheckExact(object.ptr()) ||
             PyComplex_CheckExact(object.ptr())) {
    const std::optional<Number> number = read_number(object);
    if (!number) refuse("an integer has over 64 bits; write it as a float");
    Operand operand(Kind::number, object);
    operand.number_ = *number;
    operand.raw_.layout.dtype = number->dtype;
    return operand;
  }
  return std::nullopt;
}

bool Operand::read_numpy() {
  static const Name array_struct("__array_struct__");
  Layout& layout = raw_.layout;
  layout.dtype = dtype_in(bridge.numpy, object_);
  if (layout.dtype == ISOBIT_NO_DTYPE) return false;
  const nb::object capsule = array_struct.of(object_);
  const auto& array = *static_cast<const ArrayInterface*>(nb::borrow<nb::capsule>(capsule).data());
  check_rank(array.rank);
  layout.rank = array.rank;
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.strides[axis] % array.item_bytes != 0) return false;
    layout.shape[axis] = array.shape[axis];
    layout.strides[axis] = array.strides[axis] / array.item_bytes;
  }
  data_ = static_cast<std::byte*>(array.data);
  is_read_only_ = (array.flags & ArrayInterface::writeable) == 0;
  return is_aligned(data_, layout.dtype);
}

bool Operand::read_torch() {
  static const Name is_cpu("is_cpu");
  static const Name is_cuda("is_cuda");
  static const Name get_device("get_device");
  static const Name is_conj("is_conj");
  static const Name is_neg("is_neg");
  static const Name shape_name("shape");
  static const Name stride("stride");
  const nb::handle yes(Py_True);
  Layout& layout = raw_.layout;
  layout.dtype = dtype_in(bridge.torch, object_);
  if (layout.dtype == ISOBIT_NO_DTYPE) return false;
  if (!is_cpu.of(object_).is(yes)) {
    if (!is_cuda.of(object_).is(yes)) return false;
    gpu_ = nb::cast<int32_t>(get_device.call_on(object_));
  }
  // PyTorch may put off conjugating or negating what is in memory.
  if (is_complex(layout.dtype) && is_conj.call_on(object_).is(yes)) return false;
  if (is_neg.call_on(object_).is(yes)) return false;
  nb::object shape;
  nb::object strides;
  try {
    data_ = address_of_torch(object_);
    shape = shape_name.of(object_);
    strides = stride.call_on(object_);
  } catch (const nb::python_error&) {
    return false;  // It is sparse or nested, and the package says so.
  }
  layout.rank = PyTuple_GET_SIZE(shape.ptr());
  check_rank(layout.rank);
  for (uint32_t axis = 0; axis < layout.rank; ++axis) {
    layout.shape[axis] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape.ptr(), axis));
    layout.strides[axis] = PyLong_AsLongLong(PyTuple_GET_ITEM(strides.ptr(), axis));
  }
  // With no storage, a view's address is its offset alone.
  constexpr uintptr_t first_page = 1 << 16;
  if (reinterpret_cast<uintptr_t>(data_) < first_page && element_count(layout) > 0) {
    refuse("a tensor of PyTorch's has elements but no storage");
  }
  return is_aligned(data_, layout.dtype);
}

void Operand::read_tensor() {
  static const Name view_name("_view");
  const auto& view = nb::cast<const View&>(view_name.of(object_));
  place_ = view.place;
  raw_ = view.tensor.raw();
}

std::optional<nb::object> Operand::make_like(Place& place, const Layout& layout) const {
  if (kind_ == Kind::tensor) {
    return tensor_object(
        place, place.device().empty(layout.dtype, {layout.shape, layout.shape + layout.rank}));
  }
  const ArrayLibrary& library = kind_ == Kind::torch ? bridge.torch : bridge.numpy;
  const nb::object dtype = look_up(library.dtypes, nb::int_(layout.dtype));
  if (dtype.is_none() || !is_on(place)) return std::nullopt;
  const nb::object shape = tuple_of(shape_of(layout));
  if (kind_ == Kind::torch) return call_python(library.empty, object_, shape, dtype);
  return call_python(library.empty, shape, dtype);
}

Operand Operand::of_made(nb::handle object, const Layout& layout) const {
  Operand made = kind_ == Kind::torch ? Operand(kind_, object) : of(object).value();
  if (kind_ == Kind::torch) made.data_ = address_of_torch(object);
  // NumPy gives an empty array other strides.
  made.raw_.layout = layout;
  return made;
}

Place& Operand::home() const {
  if (kind_ == Kind::tensor) return *place_;
  if (is_on_gpu())
    return nb::cast<Place&>(
        look_up(bridge.devices, nb::str(("cuda:" + std::to_string(gpu_)).c_str())));
  static const nb::handle cpu = nb::str("cpu").release();
  return nb::cast<Place&>(look_up(bridge.devices, cpu));
}

bool Operand::is_on(const Place& place) const {
  if (kind_ == Kind::tensor) return place_ == &place;
  const isobit_native_info& native = place.native();
  if (!is_on_gpu()) return native.dlpack_type == Place::dlpack_cpu;
  return native.dlpack_type == Place::dlpack_cuda && native.dlpack_id == gpu_;
}

bool Operand::take_dtype(Dtype dtype) {
  const auto element = element_of(number_, dtype);
  if (element) number_.bits = *element;
  raw_.layout.dtype = dtype;
  return element.has_value();
}

const isobit_tensor& Operand::bind(const Place& place) {
  const Layout& layout = raw_.layout;
  if (kind_ == Kind::number) {
    check(isobit_create_tensor(place.device().raw(), layout.dtype, layout.shape, 0,
                               number_.bits.data(), &raw_));
  } else if (kind_ != Kind::tensor) {
    int64_t before = 0;
    int64_t after = 0;
    if (element_count(layout) > 0) {
      after = 1;
      for (uint32_t axis = 0; axis < layout.rank; ++axis) {
        const int64_t reach = layout.strides[axis] * (layout.shape[axis] - 1);
        (reach < 0 ? before : after) += std::abs(reach);
      }
    }
    const int64_t bytes = element_bytes(layout.dtype);
    raw_.offset = before * bytes;
    check(isobit_wrap_memory(place.device().raw(), place.native().api, data_ - raw_.offset,
                             (before + after) * bytes, nullptr, nullptr, &raw_.buffer));
  }
  return raw_;
}

// NOLINTNEXTLINE(performance-move-constructor-init): every member is trivial to copy.
Operand::Operand(Operand&& other) noexcept : Operand(std::as_const(other)) {
  other.raw_.buffer = {};
}

Operand::~Operand() {
  if (kind_ != Kind::tensor && raw_.buffer.handle != 0) isobit_release(raw_.buffer);
}

nb::object tensor_object(Place& place, Tensor tensor) {
  return call_python(bridge.tensor_type, nb::cast(View{&place, std::move(tensor)}));
}

}  // namespace isobit::python
