#include "plugins/webgpu/import_patch.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

namespace isobit::webgpu {
namespace {

template <class T>
T* at_address(uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

uintptr_t page_of(uintptr_t address) { return address & -static_cast<uintptr_t>(getpagesize()); }

struct LoadedLibrary {
  uintptr_t member;
  uintptr_t base = 0;
  std::span<const Elf64_Phdr> segments{};

  // In whole pages for the part that is made read-only, as the loader protects it.
  [[nodiscard]] bool has(uint32_t type, uintptr_t address) const {
    for (const Elf64_Phdr& segment : segments) {
      const uintptr_t begin = base + segment.p_vaddr;
      const uintptr_t end = begin + segment.p_memsz;
      const bool is_inside = type == PT_GNU_RELRO
                                 ? address >= page_of(begin) && address < page_of(end)
                                 : address >= begin && address < end;
      if (segment.p_type == type && is_inside) return true;
    }
    return false;
  }

  // 0 if it is absent.
  [[nodiscard]] uintptr_t dynamic_value(int64_t tag) const {
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = at_address<Elf64_Dyn>(base + segment.p_vaddr);
           entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
      }
    }
    return 0;
  }

  // glibc has added the base to these, and other loaders have not.
  template <class T>
  [[nodiscard]] const T* table(int64_t tag) const {
    const uintptr_t value = dynamic_value(tag);
    return at_address<T>(value < base ? base + value : value);
  }
};

LoadedLibrary library_around(const void* member) {
  LoadedLibrary found{reinterpret_cast<uintptr_t>(member)};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* context) {
        auto& wanted = *static_cast<LoadedLibrary*>(context);
        const LoadedLibrary library{
            wanted.member, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
        if (!library.has(PT_LOAD, wanted.member)) return 0;
        wanted = library;
        return 1;
      },
      &found);
  return found;
}

}  // namespace

ImportPatch::ImportPatch(const void* member, std::string_view name, void* replacement) {
  const LoadedLibrary library = library_around(member);
  const auto* const symbols = library.table<Elf64_Sym>(DT_SYMTAB);
  const auto* const names = library.table<char>(DT_STRTAB);
  for (const auto& [table, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
    const size_t count = library.dynamic_value(size) / sizeof(Elf64_Rela);
    for (const Elf64_Rela& relocation : std::span(library.table<Elf64_Rela>(table), count)) {
      if (names + symbols[ELF64_R_SYM(relocation.r_info)].st_name != name) continue;
      const uintptr_t address = library.base + relocation.r_offset;
      void** const place = at_address<void*>(address);
      entries_.push_back({place, *place, library.has(PT_GNU_RELRO, address)});
    }
  }
  for (const Entry& entry : entries_) entry.set(replacement);
}

ImportPatch::~ImportPatch() {
  for (const Entry& entry : entries_) entry.set(entry.original);
}

void ImportPatch::Entry::set(void* function) const {
  void* const page = at_address<void>(page_of(reinterpret_cast<uintptr_t>(place)));
  if (is_protected && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) return;
  *place = function;
  if (is_protected) mprotect(page, getpagesize(), PROT_READ);
}

}  // namespace isobit::webgpu
