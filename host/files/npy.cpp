// NumPy's .npy: a magic string, a version, a length, and a Python dictionary that describes the
// array.
#include <algorithm>
#include <charconv>

#include "host/errors.hpp"
#include "host/files/formats.hpp"

namespace isobit::host {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

constexpr std::pair<std::string_view, Dtype> type_codes[] = {
    {"f8", ISOBIT_F64}, {"f4", ISOBIT_F32},  {"f2", ISOBIT_F16}, {"i1", ISOBIT_I8},
    {"i2", ISOBIT_I16}, {"i4", ISOBIT_I32},  {"i8", ISOBIT_I64}, {"u1", ISOBIT_U8},
    {"u2", ISOBIT_U16}, {"u4", ISOBIT_U32},  {"u8", ISOBIT_U64}, {"b1", ISOBIT_BOOL},
    {"c8", ISOBIT_C64}, {"c16", ISOBIT_C128}};

struct Header {
  std::string_view descr;
  bool fortran_order = false;
  Shape shape;
};

class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : text_(text), rest_(text) {}

  Header parse() {
    Header header;
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    items_until("}", [&] {
      const std::string_view key = quoted();
      if (std::erase(missing, key) == 0)
        invalid("its header has a repeated or unknown key '{}'", key);
      expect(":");
      if (key == "descr") {
        if (accept("[")) invalid("it holds a structured array; save one field as a plain array");
        header.descr = quoted();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else {
        expect("(");
        items_until(")", [&] { header.shape.push_back(size()); });
      }
    });
    if (!missing.empty()) invalid("its header lacks '{}'", missing.front());
    skip_space();
    if (!rest_.empty()) complain("the end");
    return header;
  }

 private:
  [[noreturn]] void complain(std::string_view wanted) const {
    invalid("its header is damaged: expected {} at character {}", wanted,
            text_.size() - rest_.size());
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) complain(fmt::format("'{}'", token));
  }

  template <class Item>
  void items_until(std::string_view closing, Item item) {
    while (!accept(closing)) {
      item();
      if (!accept(",")) return expect(closing);
    }
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const size_t end = rest_.find(quote);
    if (end == std::string_view::npos) complain("a closing quote");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  int64_t size() {
    skip_space();
    int64_t value = 0;
    const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (failure == std::errc::result_out_of_range) invalid("a size in its shape overflows");
    if (failure != std::errc()) complain("a size");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    accept("L");  // Python 2 marks long integers.
    return value;
  }

  std::string_view text_;
  std::string_view rest_;
};

Dtype dtype_of_code(std::string_view code, Dtype raw_dtype) {
  for (const auto& [known, dtype] : type_codes) {
    if (known == code) return dtype;
  }
  if (code.starts_with('O')) invalid("it holds pickled Python objects, which are never loaded");
  // ml_dtypes saves its types as raw bytes, but for float8_e5m2 as a float of one byte.
  if (!code.starts_with('V') && code != "f1") invalid("its dtype '{}' is not supported", code);
  if (raw_dtype == ISOBIT_NO_DTYPE) {
    invalid("it holds raw bytes ('{}'), as ml_dtypes saves them; name their type, as in --as bf16",
            code);
  }
  if (code.substr(1) != std::to_string(element_bytes(raw_dtype))) {
    invalid("it holds raw elements of {} byte(s), which cannot be {}, of {} bits", code.substr(1),
            dtype_name(raw_dtype), describe(raw_dtype).bits);
  }
  return raw_dtype;
}

Layout layout_of(const Header& header, Dtype dtype) {
  if (!header.fortran_order) return contiguous_layout(dtype, header.shape);
  Layout layout = contiguous_layout(dtype, Shape(header.shape.rbegin(), header.shape.rend()));
  std::reverse(layout.shape, layout.shape + layout.rank);
  std::reverse(layout.strides, layout.strides + layout.rank);
  return layout;
}

}  // namespace

StoredTensor read_npy_header(const InputFile& file, const Selection& selection) {
  const std::string start = file.read_header(0, magic.size() + 2);
  if (start.starts_with("PK")) invalid("it is a .npz archive; unzip it to get the .npy files");
  if (!start.starts_with(magic)) invalid("not a .npy file: it lacks NumPy's magic string");
  const int version = static_cast<uint8_t>(start[magic.size()]);
  if (version < 1 || version > 3) invalid("its .npy version is {}; 1 to 3 are known", version);
  uint32_t length = 0;
  const size_t length_bytes = version == 1 ? 2 : 4;
  file.read(start.size(), &length, length_bytes);
  const std::string text = file.read_header(start.size() + length_bytes, length);
  const Header header = HeaderParser(text).parse();

  const bool has_order = header.descr.find_first_of("<>|=") == 0;
  const Dtype dtype = dtype_of_code(header.descr.substr(has_order ? 1 : 0), selection.raw_dtype);
  StoredTensor stored{layout_of(header, dtype), start.size() + length_bytes + length};
  if (header.descr.starts_with('>')) {
    const int parts = describe(dtype).type_class == ISOBIT_CLASS_COMPLEX ? 2 : 1;
    stored.swap_bytes = static_cast<size_t>(element_bytes(dtype) / parts);
  }
  stored.unpacked = describe(dtype).bits < 8;
  file.expect_data(stored.offset,
                   stored.unpacked ? element_count(stored.layout) : packed_bytes(stored.layout));
  return stored;
}

std::string make_npy_header(std::span<const NamedLayout> tensors) {
  if (tensors.size() != 1) {
    invalid(".npy holds one tensor, not {}; use .safetensors", tensors.size());
  }
  const Layout& layout = tensors[0].layout;
  const auto* code =
      std::ranges::find(type_codes, layout.dtype, [](auto row) { return row.second; });
  if (code == std::end(type_codes)) {
    invalid(".npy cannot hold {}; use .safetensors", dtype_name(layout.dtype));
  }
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 element_bytes(layout.dtype) == 1 ? '|' : '<', code->first,
                                 fmt::join(shape_of(layout), ", "), layout.rank == 1 ? "," : "");
  // The data starts at a multiple of 64 bytes.
  const size_t prefix = magic.size() + 4;
  text.append(63 - (prefix + text.size()) % 64, ' ').push_back('\n');
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size() & 0xFF) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace isobit::host
