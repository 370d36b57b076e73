#include <isobit/files.h>

#include <utility>

#include "host/files/load_save.hpp"

namespace isobit::host {
namespace {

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
      result = load_tensor(find_handle<Device>(device.handle), path, raw_dtype).publish();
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

isobit_status isobit_load_csr(isobit_device device, const char* path, isobit_dtype index_dtype,
                              isobit_csr* matrix) {
  return guarded([&] {
    isobit_csr& result = required(matrix, "matrix");
    in_context(required_text(path, "path"), [&] {
      result = load_matrix(find_handle<Device>(device.handle), path, index_dtype).publish();
    });
  });
}

isobit_status isobit_holds_csr(const char* path, uint32_t* holds) {
  return guarded([&] {
    uint32_t& result = required(holds, "holds");
    in_context(required_text(path, "path"), [&] { result = holds_matrix(path) ? 1 : 0; });
  });
}

isobit_status isobit_save_csr(const char* path, const isobit_csr* matrices,
                              const char* const* names, uint32_t count) {
  return guarded([&] {
    in_context(required_text(path, "path"), [&] {
      OutputFile file(path);
      write_matrices(file, path, required_list(matrices, count, "matrices"), names);
      file.commit();
    });
  });
}

isobit_status isobit_check_format(const char* path, isobit_dtype dtype) {
  return guarded(
      [&] { in_context(required_text(path, "path"), [&] { check_tensor_format(path, dtype); }); });
}

isobit_status isobit_check_csr_format(const char* path, isobit_dtype dtype, uint32_t count) {
  return guarded([&] {
    in_context(required_text(path, "path"), [&] { check_matrix_format(path, dtype, count); });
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

isobit_status isobit_append_csr(isobit_file file, const isobit_csr* matrices,
                                const char* const* names, uint32_t count) {
  return guarded([&] {
    find_handle<PendingFile>(file.handle)->advance([&](OutputFile& output, std::string_view path) {
      write_matrices(output, path, required_list(matrices, count, "matrices"), names);
    });
  });
}

isobit_status isobit_commit_file(isobit_file file) {
  return guarded([&] { find_handle<PendingFile>(file.handle)->commit(); });
}

isobit_status isobit_close_file(isobit_file file) {
  return guarded([&] { remove_handle(HandleKind::file, file.handle); });
}
