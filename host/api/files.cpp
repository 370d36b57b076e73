#include <isobit/files.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "host/files/formats.hpp"
#include "host/transfer.hpp"

namespace isobit::host {
namespace {

constexpr std::string_view safetensors_extension = ".safetensors";

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

const Format& format_of(std::string_view path) {
  static constexpr Format formats[] = {
      {".npy", read_npy_header, make_npy_header},
      {safetensors_extension, read_safetensors_header, make_safetensors_header}};
  for (const Format& format : formats) {
    if (lower_case(path).ends_with(format.extension)) return format;
  }
  invalid("the name must end in .npy or .safetensors, which picks the format");
}

// Splits FILE.safetensors:NAME, unless a file of that whole name exists.
std::pair<std::string_view, std::optional<std::string_view>> split_name(std::string_view path) {
  const size_t found = lower_case(path).find(std::string(safetensors_extension) + ':');
  std::error_code ignored;
  if (found == std::string::npos || std::filesystem::exists(path, ignored)) return {path, {}};
  const size_t end = found + safetensors_extension.size();
  return {path.substr(0, end), path.substr(end + 1)};
}

// Fills `pairs` from the elements at `first`, which take a byte each in the file.
void read_nibbles(const InputFile& file, const StoredTensor& stored, uint64_t first,
                  std::span<std::byte> pairs) {
  std::vector<uint8_t> bytes(2 * pairs.size());
  file.read(stored.offset + first, bytes.data(),
            std::min<uint64_t>(bytes.size(), element_count(stored.layout) - first));
  const auto wrong = std::ranges::find_if(bytes, [](uint8_t byte) { return byte > 15; });
  if (wrong != bytes.end()) {
    invalid("byte {} of its data is {:#x}, which is no {}: that has four bits",
            first + (wrong - bytes.begin()), *wrong, dtype_name(stored.layout.dtype));
  }
  for (size_t at = 0; at < pairs.size(); ++at)
    pairs[at] = static_cast<std::byte>(bytes[2 * at] | bytes[2 * at + 1] << 4);
}

View load(const std::shared_ptr<Device>& device, std::string_view path, Dtype raw_dtype) {
  const auto [file_name, tensor_name] = split_name(path);
  const Format& format = format_of(file_name);
  const InputFile file(file_name);
  const StoredTensor stored = format.read_header(file, {tensor_name, raw_dtype});
  View view = View::allocate(device, stored.layout);
  for_each_piece(packed_bytes(stored.layout), [&](uint64_t offset, std::span<std::byte> piece) {
    if (stored.unpacked) {
      read_nibbles(file, stored, 2 * offset, piece);
    } else {
      file.read(stored.offset + offset, piece.data(), piece.size());
    }
    for (size_t at = 0; stored.swap_bytes > 1 && at < piece.size(); at += stored.swap_bytes) {
      std::ranges::reverse(piece.subspan(at, stored.swap_bytes));
    }
    view.buffer->memory.write(offset, piece.data(), piece.size());
  });
  return view;
}

void write_tensors(OutputFile& file, std::string_view path, std::span<const isobit_tensor> tensors,
                   const char* const* names) {
  std::vector<View> views;
  std::vector<NamedLayout> contents;
  for (const isobit_tensor& tensor : tensors) {
    check_layout(tensor.layout);
    contents.push_back(
        {names == nullptr ? "output" : required_text(names[views.size()], "a tensor's name"),
         tensor.layout});
    views.push_back(View::of(tensor));
  }
  const std::string header = format_of(path).make_header(contents);
  file.write(std::as_bytes(std::span(header)));
  for (const View& view : views) {
    stream_out(view, [&](std::span<const std::byte> piece) { file.write(piece); });
  }
}

class PendingFile {
 public:
  static constexpr HandleKind handle_kind = HandleKind::file;

  explicit PendingFile(std::string_view path) : path_(path), file_(path_) {}

  // Runs step(file, path). A file with a piece missing must never be committed.
  template <class Step>
  void advance(Step step) {
    in_context(path_, [&] {
      if (!std::exchange(usable_, false)) invalid("it was committed, or a write to it failed");
      step(file_, path_);
      usable_ = true;
    });
  }

  void commit() {
    advance([](OutputFile& file, std::string_view) { file.commit(); });
    usable_ = false;
  }

 private:
  std::string path_;
  OutputFile file_;
  bool usable_ = true;
};

}  // namespace
}  // namespace isobit::host

using namespace isobit::host;

isobit_status isobit_load(isobit_device device, const char* path, isobit_dtype raw_dtype,
                          isobit_tensor* tensor) {
  return guarded([&] {
    isobit_tensor& result = required(tensor, "tensor");
    in_context(required_text(path, "path"), [&] {
      result = load(find_handle<Device>(device.handle), path, raw_dtype).publish();
    });
  });
}

isobit_status isobit_save(const char* path, const isobit_tensor* tensors, const char* const* names,
                          uint32_t count) {
  return guarded([&] {
    in_context(required_text(path, "path"), [&] {
      OutputFile file(path);
      write_tensors(file, path, required_list(tensors, count, "tensors"), names);
      file.commit();
    });
  });
}

isobit_status isobit_check_format(const char* path, isobit_dtype dtype) {
  return guarded([&] {
    in_context(required_text(path, "path"), [&] {
      const NamedLayout sample{"output", isobit::contiguous_layout(dtype, isobit::Shape{2})};
      format_of(path).make_header({&sample, 1});
    });
  });
}

isobit_status isobit_begin_file(const char* path, isobit_file* file) {
  return guarded([&] {
    isobit_file& result = required(file, "file");
    if (required_text(path, "path").empty()) invalid("the file's name is empty");
    in_context(path, [&] { result = {add_handle(std::make_shared<PendingFile>(path))}; });
  });
}

isobit_status isobit_append_bytes(isobit_file file, const void* source, uint64_t bytes) {
  return guarded([&] {
    find_handle<PendingFile>(file.handle)->advance([&](OutputFile& output, std::string_view) {
      output.write(required_list(static_cast<const std::byte*>(source), bytes, "source"));
    });
  });
}

isobit_status isobit_append_tensors(isobit_file file, const isobit_tensor* tensors,
                                    const char* const* names, uint32_t count) {
  return guarded([&] {
    find_handle<PendingFile>(file.handle)->advance([&](OutputFile& output, std::string_view path) {
      write_tensors(output, path, required_list(tensors, count, "tensors"), names);
    });
  });
}

isobit_status isobit_commit_file(isobit_file file) {
  return guarded([&] { find_handle<PendingFile>(file.handle)->commit(); });
}

isobit_status isobit_close_file(isobit_file file) {
  return guarded([&] { remove_handle(HandleKind::file, file.handle); });
}
