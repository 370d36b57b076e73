#include <isobit/sparse.h>

#include "host/sparse/csr.hpp"
#include "host/sparse/triplets.hpp"

using namespace isobit::host;

isobit_status isobit_create_csr(isobit_device device, const isobit_csr_source* source,
                                isobit_csr* matrix) {
  return guarded([&] {
    isobit_csr& result = required(matrix, "matrix");
    const isobit_csr_source given = read_source(source);
    if (given.rows == nullptr) invalid("source.rows is NULL");
    auto pattern = std::make_shared<const Pattern>(
        widen_indices(given.rows, given.index_dtype, given.row_count + 1),
        widen_indices(given.columns, given.index_dtype, given.entry_count));
    result = Csr::upload(find_handle<Device>(device.handle), std::move(pattern), given.column_count,
                         given.index_dtype, given.dtype, given.values)
                 .publish();
  });
}

isobit_status isobit_csr_from_triplets(isobit_device device, const isobit_csr_source* source,
                                       isobit_csr* matrix) {
  return guarded([&] {
    isobit_csr& result = required(matrix, "matrix");
    const isobit_csr_source given = read_source(source);
    const HostCsr made = compress(given);
    result = Csr::upload(find_handle<Device>(device.handle), made.pattern, made.column_count,
                         given.index_dtype, made.dtype, made.values.data())
                 .publish();
  });
}

isobit_status isobit_check_csr(const isobit_csr* matrix) {
  return guarded([&] { Csr::of(required(matrix, "matrix")); });
}

isobit_status isobit_release_csr(const isobit_csr* matrix) {
  return guarded([&] {
    const isobit_csr& given = required(matrix, "matrix");
    // The three may be views of one buffer.
    std::array handles{given.offsets.buffer.handle, given.columns.buffer.handle,
                       given.values.buffer.handle};
    std::ranges::sort(handles);
    for (const uint64_t handle :
         std::span(handles.begin(), std::unique(handles.begin(), handles.end()))) {
      remove_handle(HandleKind::buffer, handle);
    }
  });
}
