// .safetensors: a length, and a JSON object that gives each tensor's dtype, shape and byte range.
#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "host/errors.hpp"
#include "host/files/formats.hpp"
#include "plugins/common/host_memory.hpp"

namespace isobit::host {
namespace {

using nlohmann::json;

constexpr std::string_view metadata_key = "__metadata__";

constexpr std::pair<std::string_view, Dtype> type_names[] = {
    {"F64", ISOBIT_F64},   {"F32", ISOBIT_F32},        {"F16", ISOBIT_F16},
    {"BF16", ISOBIT_BF16}, {"F8_E4M3", ISOBIT_F8E4M3}, {"F8_E5M2", ISOBIT_F8E5M2},
    {"F4", ISOBIT_F4E2M1}, {"I8", ISOBIT_I8},          {"I16", ISOBIT_I16},
    {"I32", ISOBIT_I32},   {"I64", ISOBIT_I64},        {"U8", ISOBIT_U8},
    {"U16", ISOBIT_U16},   {"U32", ISOBIT_U32},        {"U64", ISOBIT_U64},
    {"BOOL", ISOBIT_BOOL}, {"C64", ISOBIT_C64}};

// Refuses what the parser would let pass. Its own callbacks would take quadratic time.
class HeaderCheck : public json::json_sax_t {
 public:
  bool key(std::string& name) override {
    if (depth_ == 1 && !names_.insert(name).second) invalid("its header names '{}' twice", name);
    return true;
  }
  bool start_object(size_t) override { return step(1); }
  bool start_array(size_t) override { return step(1); }
  bool end_object() override { return step(-1); }
  bool end_array() override { return step(-1); }
  bool parse_error(size_t position, const std::string&, const json::exception&) override {
    invalid("its header is damaged: it is not a JSON object, from character {} on", position);
  }
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(json::binary_t&) override { return true; }

 private:
  bool step(int levels) {
    depth_ += levels;
    if (depth_ > 16) invalid("its header nests too deeply");
    return true;
  }

  int depth_ = 0;
  std::set<std::string> names_;
};

json parse_header(const std::string& text) {
  HeaderCheck check;
  json::sax_parse(text, &check);
  json header = json::parse(text);
  if (!header.is_object()) invalid("its header is damaged: it is not a JSON object");
  return header;
}

std::vector<int64_t> sizes_in(const json& entry, const char* key) {
  if (!entry.contains(key) || !entry[key].is_array()) invalid("it lacks the list '{}'", key);
  std::vector<int64_t> sizes;
  for (const json& size : entry[key]) {
    if (!size.is_number_unsigned() || size.get<int64_t>() < 0) {
      invalid("{} in its {} is not a valid size, or overflows", size.dump(), key);
    }
    sizes.push_back(size.get<int64_t>());
  }
  return sizes;
}

std::pair<int64_t, int64_t> range_of(const json& entry) {
  const std::vector<int64_t> offsets = sizes_in(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    invalid("its data_offsets [{}] are not a range", fmt::join(offsets, ", "));
  }
  return {offsets[0], offsets[1]};
}

// The format demands that the ranges tile the data. Returns their end.
uint64_t check_ranges(const json& header) {
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (const auto& item : header.items()) {
    in_context("tensor " + item.key(), [&] { ranges.push_back(range_of(item.value())); });
  }
  std::ranges::sort(ranges);
  int64_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != covered) {
      invalid("its tensors {} at byte {} of the data", begin < covered ? "overlap" : "leave a gap",
              std::min(begin, covered));
    }
    covered = end;
  }
  return static_cast<uint64_t>(covered);
}

std::string choose(const json& header, const Selection& selection) {
  std::vector<std::string> names;
  for (const auto& item : header.items()) names.push_back(item.key());
  if (selection.name) {
    if (!header.contains(*selection.name)) {
      invalid("{}", unknown_name("tensor", *selection.name, names));
    }
    return std::string(*selection.name);
  }
  if (names.empty()) invalid("it holds no tensor");
  if (names.size() > 1) {
    invalid("it holds {} tensors; choose one as FILE:NAME, such as :{} or :{}", names.size(),
            names[0], names[1]);
  }
  return names[0];
}

Dtype dtype_in(const json& entry) {
  const json name = entry.value("dtype", json());
  for (const auto& [known, dtype] : type_names) {
    if (name == known) return dtype;
  }
  invalid("its dtype {} is not supported", name.dump());
}

class Contents {
 public:
  explicit Contents(const InputFile& file) {
    uint64_t length = 0;
    file.read(0, &length, sizeof length);
    tensors_ = parse_header(file.read_header(sizeof length, length));
    if (const auto found = tensors_.find(metadata_key); found != tensors_.end()) {
      metadata_ = std::move(*found);
      tensors_.erase(found);
    }
    data_offset_ = sizeof length + length;
    file.expect_data(data_offset_, check_ranges(tensors_));
  }

  [[nodiscard]] StoredTensor tensor(const Selection& selection) const {
    const std::string name = choose(tensors_, selection);
    return in_context("tensor " + name, [&] {
      const json& entry = tensors_[name];
      const Layout layout = contiguous_layout(dtype_in(entry), sizes_in(entry, "shape"));
      const auto [begin, end] = range_of(entry);
      if (packed_bytes(layout) != static_cast<uint64_t>(end - begin)) {
        invalid("{} {} takes {} bytes, but its data_offsets span {}", dtype_name(layout.dtype),
                shape_text(shape_of(layout)), packed_bytes(layout), end - begin);
      }
      return StoredTensor{layout, data_offset_ + static_cast<uint64_t>(begin)};
    });
  }

  [[nodiscard]] bool has_matrix(std::optional<std::string_view> name) const {
    return std::ranges::all_of(std::array{"offsets", "columns", "values"}, [&](const char* part) {
      return tensors_.contains(matrix_key(name, part));
    });
  }

  void require_matrix(std::optional<std::string_view> name) const {
    if (has_matrix(name)) return;
    constexpr std::string_view suffix = "_offsets";
    for (const auto& item : tensors_.items()) {
      if (!item.key().ends_with(suffix)) continue;
      const std::string other = item.key().substr(0, item.key().size() - suffix.size());
      if (!has_matrix(other)) continue;
      invalid("it holds sparse matrices by name; choose one as FILE:NAME, such as :{}", other);
    }
    invalid("it holds no sparse matrix, which is the tensors {}, {} and {}",
            matrix_key(name, "offsets"), matrix_key(name, "columns"), matrix_key(name, "values"));
  }

  [[nodiscard]] std::optional<int64_t> size_in_metadata(const std::string& key) const {
    if (!metadata_.contains(key)) return std::nullopt;
    const json& entry = metadata_[key];
    const std::string text = entry.is_string() ? entry.get<std::string>() : entry.dump();
    int64_t size = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (failure != std::errc() || end != text.data() + text.size() || size < 0) {
      invalid("its {} is {}, which is not a valid size", key, entry.dump());
    }
    return size;
  }

 private:
  json tensors_;
  json metadata_;
  uint64_t data_offset_ = 0;
};

std::vector<int64_t> read_indices(const InputFile& file, const StoredTensor& stored) {
  const auto read = [&]<class Index>(std::vector<Index> indices) {
    indices.resize(static_cast<size_t>(element_count(stored.layout)));
    stored.read(file, 0, std::as_writable_bytes(std::span(indices)));
    return indices;
  };
  if (stored.layout.dtype == ISOBIT_I64) return read(std::vector<int64_t>());
  const std::vector<int32_t> narrow = read(std::vector<int32_t>());
  return {narrow.begin(), narrow.end()};
}

}  // namespace

StoredTensor read_safetensors_header(const InputFile& file, const Selection& selection) {
  return Contents(file).tensor(selection);
}

bool holds_safetensors_matrix(const InputFile& file, const Selection& selection) {
  return Contents(file).has_matrix(selection.name);
}

StoredMatrix read_safetensors_matrix(const InputFile& file, const Selection& selection) {
  const Contents contents(file);
  contents.require_matrix(selection.name);
  const StoredTensor offsets = contents.tensor({matrix_key(selection.name, "offsets")});
  const StoredTensor columns = contents.tensor({matrix_key(selection.name, "columns")});
  const StoredTensor values = contents.tensor({matrix_key(selection.name, "values")});
  check_csr_layouts(offsets.layout, columns.layout, &values.layout);
  plugin::require_host_memory((element_count(offsets.layout) + element_count(columns.layout)) * 2 *
                                  sizeof(int64_t) +
                              packed_bytes(values.layout));

  HostCsr matrix{.pattern = std::make_shared<const Pattern>(read_indices(file, offsets),
                                                            read_indices(file, columns)),
                 .dtype = values.layout.dtype,
                 .values = std::vector<std::byte>(packed_bytes(values.layout))};
  values.read(file, 0, matrix.values);
  const std::string key = matrix_key(selection.name, "column_count");
  const std::optional<int64_t> stated = contents.size_in_metadata(key);
  matrix.column_count = stated.value_or(matrix.pattern->rows());
  matrix.pattern->check_columns(
      matrix.column_count,
      stated ? fmt::format("its {} is {}", key, *stated)
             : fmt::format("without {} in the file's metadata the matrix is square", key));
  return {std::move(matrix), offsets.layout.dtype};
}

std::string make_safetensors_header(std::span<const NamedLayout> tensors,
                                    const Metadata& metadata) {
  json header = json::object();
  uint64_t offset = 0;
  for (const auto& [name, layout] : tensors) {
    const auto* type =
        std::ranges::find(type_names, layout.dtype, [](auto row) { return row.second; });
    if (type == std::end(type_names)) {
      invalid(".safetensors cannot hold {}; use .npy", dtype_name(layout.dtype));
    }
    if (header.contains(name) || name == metadata_key) invalid("the name '{}' is taken", name);
    header[std::string(name)] = {{"dtype", type->first},
                                 {"shape", Shape(layout.shape, layout.shape + layout.rank)},
                                 {"data_offsets", {offset, offset + packed_bytes(layout)}}};
    offset += packed_bytes(layout);
  }
  if (!metadata.empty()) header[std::string(metadata_key)] = metadata;
  std::string text;
  try {
    text = header.dump();
  } catch (const json::type_error&) {
    invalid("a tensor's name is not UTF-8");
  }
  text.append((8 - text.size() % 8) % 8, ' ');
  const uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

}  // namespace isobit::host
