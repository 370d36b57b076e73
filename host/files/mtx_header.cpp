#include "host/files/mtx_header.hpp"

#include "host/files/formats.hpp"

namespace isobit::host {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr std::pair<std::string_view, bool> objects[] = {{"matrix", true}};
constexpr std::pair<std::string_view, bool> forms[] = {{"coordinate", true}, {"array", false}};
// The last two are not in the standard, but common writers use them.
constexpr std::pair<std::string_view, Field> fields[] = {
    {"real", Field::real},       {"integer", Field::integer}, {"complex", Field::complex},
    {"pattern", Field::pattern}, {"double", Field::real},     {"unsigned-integer", Field::integer}};
constexpr std::pair<std::string_view, Symmetry> symmetries[] = {{"general", Symmetry::general},
                                                                {"symmetric", Symmetry::symmetric},
                                                                {"skew-symmetric", Symmetry::skew},
                                                                {"hermitian", Symmetry::hermitian}};

bool is_blank(char letter) {
  return letter == ' ' || static_cast<unsigned char>(letter - '\t') <= '\r' - '\t';
}

// Short, and with the bytes spelled out that might look like a space or a minus.
std::string excerpt(std::string_view text) {
  constexpr size_t longest = 40;
  std::string result;
  for (const unsigned char letter : text.substr(0, longest)) {
    const bool is_plain = letter >= ' ' && letter <= '~';
    result += is_plain ? std::string(1, static_cast<char>(letter))
                       : fmt::format("\\x{:02x}", unsigned{letter});
  }
  return text.size() > longest ? result + "..." : result;
}

template <class Value, size_t count>
Value look_up(const MtxLines& lines, size_t index, std::string_view kind,
              const std::pair<std::string_view, Value> (&table)[count]) {
  const std::string word = lower_case(lines[index]);
  std::vector<std::string> known;
  for (const auto& [name, value] : table) {
    if (name == word) return value;
    known.emplace_back(name);
  }
  lines.refuse("{}", unknown_name(kind, excerpt(lines[index]), known));
}

MtxHeader read_banner(MtxLines& lines) {
  if (!lines.next_line()) lines.refuse("the file is empty");
  const std::string first = lower_case(lines[0]);
  if (first.starts_with("\xFF\xFE") || first.starts_with("\xFE\xFF") ||
      first.starts_with(std::string_view("%\0", 2)) ||
      first.starts_with(std::string_view("\0%", 2))) {
    lines.refuse("the text is UTF-16 or UTF-32; save it as UTF-8");
  }
  // Some published files have a single percent sign.
  if (first != "%%matrixmarket" && first != "%matrixmarket") {
    lines.refuse("not a Matrix Market file: it starts with '{}', not '%%MatrixMarket'",
                 excerpt(lines[0]));
  }
  lines.expect_fields(5, "as in '%%MatrixMarket matrix coordinate real general'");
  look_up(lines, 1, "object", objects);
  const MtxHeader header{.is_coordinate = look_up(lines, 2, "format", forms),
                         .field = look_up(lines, 3, "field", fields),
                         .symmetry = look_up(lines, 4, "symmetry", symmetries)};
  if (header.field == Field::pattern && !header.is_coordinate) {
    lines.refuse("an array cannot be a pattern; that needs the coordinate format");
  }
  if (header.field == Field::pattern && header.symmetry == Symmetry::skew) {
    lines.refuse("a pattern has no signs, so it cannot be skew-symmetric");
  }
  return header;
}

// No count of bytes overflows below this.
constexpr int64_t largest_size = int64_t{1} << 55;

int64_t read_size(const MtxLines& lines, size_t index, std::string_view role) {
  const int64_t size = lines.whole_number(index, role);
  if (size < 0 || size > largest_size) lines.refuse_field(index, role, "from 0 to 2^55");
  return size;
}

int64_t array_line_count(const MtxLines& lines, const MtxHeader& header) {
  int64_t all = 0;
  if (__builtin_mul_overflow(header.row_count, header.column_count, &all) || all > largest_size) {
    lines.refuse("a {}x{} array is too large: its size overflows", header.row_count,
                 header.column_count);
  }
  if (header.symmetry == Symmetry::general) return all;
  return (header.symmetry == Symmetry::skew ? all - header.row_count : all + header.row_count) / 2;
}

}  // namespace

bool MtxLines::next_line() {
  for (size_ = 0; size_ == 0;) {
    const std::optional<std::string_view> line = reader_.next();
    if (!line) return false;
    line_ = *line;
    if (reader_.line_number() == 1 && line_.starts_with(byte_order_mark)) {
      line_.remove_prefix(byte_order_mark.size());
    }
    size_t count = 0;
    for (const char *at = line_.data(), *end = at + line_.size();; ++count) {
      while (at != end && is_blank(*at)) ++at;
      if (at == end) break;
      const char* start = at;
      while (at != end && !is_blank(*at)) ++at;
      if (count < fields_.size()) fields_[count] = {start, at};
    }
    size_ = count;
  }
  number_ = reader_.line_number();
  return true;
}

std::string_view MtxLines::hint() const {
  if (line_.find_first_of(",;") == std::string_view::npos) return "";
  return "; write a decimal point and no comma, and put only spaces between the fields";
}

void MtxLines::refuse_field(size_t index, std::string_view role, std::string_view wanted) const {
  refuse("the {} is '{}', but must be {}{}", role, excerpt(fields_[index]), wanted, hint());
}

void MtxLines::refuse_fields(size_t count, std::string_view meaning) const {
  refuse("'{}' has {} field(s), but needs {}, {}{}",
         excerpt(line_.substr(fields_[0].data() - line_.data())), size_, count, meaning, hint());
}

MtxHeader read_mtx_header(MtxLines& lines) {
  MtxHeader header = read_banner(lines);
  if (!lines.next_data()) lines.refuse("the file is truncated: it ends before the line of sizes");
  lines.expect_fields(header.is_coordinate ? 3 : 2, header.is_coordinate
                                                        ? "for the rows, columns and entries"
                                                        : "for the array's rows and columns");
  header.row_count = read_size(lines, 0, "number of rows");
  header.column_count = read_size(lines, 1, "number of columns");
  if (header.symmetry != Symmetry::general && header.row_count != header.column_count) {
    lines.refuse("the matrix is {}x{}, but only a square one can have a symmetry", header.row_count,
                 header.column_count);
  }
  header.line_count = header.is_coordinate ? read_size(lines, 2, "number of entries")
                                           : array_line_count(lines, header);
  // A small promise costs nothing, and reading on finds the very line that is wrong.
  constexpr uint64_t always_read = 1000;
  const uint64_t room = lines.most_bytes() / (2 * header.fields_per_line());
  if (static_cast<uint64_t>(header.line_count) > std::max(room, always_read)) {
    lines.refuse("the file is truncated: its header promises {} entries, but it has room for {}",
                 header.line_count, room);
  }
  return header;
}

}  // namespace isobit::host
