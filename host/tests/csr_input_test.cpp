// Matrices from triplets and from files.
#include <unistd.h>

#include <bit>
#include <cfenv>
#include <complex>
#include <filesystem>
#include <fstream>
#include <isobit/isobit.hpp>
#include <random>

#include "testing/catch.hpp"

using namespace isobit;
using testing::read_as;
using testing::require_error;

namespace {

using Indices = std::vector<int32_t>;

template <class T, class I = int32_t>
Csr from_triplets(int64_t size, const std::vector<I>& rows, const std::vector<I>& columns,
                  const std::vector<T>& values) {
  return Csr::from_triplets<I, T>(open("cpu"), size, size, rows, columns, values);
}

template <class T>
Tensor sum_at_one_place(const std::vector<T>& terms) {
  return from_triplets(1, Indices(terms.size()), Indices(terms.size()), terms).values();
}

uint64_t bits_of_sum(const std::vector<double>& terms) {
  return read_as<uint64_t>(sum_at_one_place(terms)).at(0);
}

class ScratchFile {
 public:
  explicit ScratchFile(const std::string& extension)
      : path_(std::filesystem::temp_directory_path() /
              ("isobit-test-" + std::to_string(getpid()) + extension)) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }
  void write(const std::string& bytes) const {
    // Cutting a file short makes some file systems wait for the disk.
    unlink(path_.c_str());
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  [[nodiscard]] std::string read() const {
    std::ifstream file(path_, std::ios::binary);
    return {std::istreambuf_iterator(file), {}};
  }

 private:
  std::string path_;
};

Csr random_matrix(std::mt19937_64& random, int count) {
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
  std::vector<double> values;
  for (int index = 0; index < count; ++index) {
    rows.push_back(static_cast<int64_t>(random() % 40));
    columns.push_back(static_cast<int64_t>(random() % 900));
    values.push_back(std::bit_cast<double>(random()));
  }
  return Csr::from_triplets<int64_t, double>(open("cpu"), 41, 1000, rows, columns, values);
}

}  // namespace

TEST_CASE("triplets in any order become sorted rows, with duplicates summed and zeros kept") {
  Indices rows{0, 0, 1, 1, 2, 2, 2, 2, 0, 0, 1, 1, 2, 2};
  Indices columns{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2};
  std::vector<double> values{1, 0, 0, 0, 1, -5, 1, 4, 1, 1, 1, 2, 1, 5};
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Csr matrix = from_triplets(3, rows, columns, values);
    REQUIRE(matrix.offsets().to_vector<int32_t>() == Indices{0, 2, 4, 6});
    REQUIRE(matrix.columns().to_vector<int32_t>() == Indices{0, 1, 0, 1, 0, 2});
    REQUIRE(matrix.values().to_vector<double>() == std::vector<double>{1, 2, 0, 3, 1, 6});
    std::shuffle(rows.begin(), rows.end(), std::mt19937(seed));
    std::shuffle(columns.begin(), columns.end(), std::mt19937(seed));
    std::shuffle(values.begin(), values.end(), std::mt19937(seed));
  }
}

TEST_CASE("rows after a merged one move up, and empty rows stay empty") {
  const Csr matrix = from_triplets<float, int64_t>(5, {3, 1, 3, 1}, {0, 4, 2, 4}, {1, 2, 3, 4});
  REQUIRE(matrix.offsets().to_vector<int64_t>() == std::vector<int64_t>{0, 0, 1, 1, 3, 3});
  REQUIRE(matrix.columns().to_vector<int64_t>() == std::vector<int64_t>{4, 0, 2});
  REQUIRE(matrix.values().to_vector<float>() == std::vector<float>{6, 1, 3});
  REQUIRE(from_triplets<double>(0, {}, {}, {}).row_count() == 0);
}

TEST_CASE("duplicates are rounded once, and a single triplet keeps its bits") {
  const double infinity = std::numeric_limits<double>::infinity();
  REQUIRE(bits_of_sum({1, 0x1p-53, 0x1p-1074}) == 0x3FF0000000000001);
  REQUIRE(bits_of_sum({0x1p1023, 0x1p1023, 1, -0x1p1023, -0x1p1023}) == 0x3FF0000000000000);
  REQUIRE(bits_of_sum({-0.0, -0.0}) == 0);
  REQUIRE(bits_of_sum({infinity, -infinity}) == 0x7FF8000000000000);
  for (const uint64_t bits : {0x8000000000000000, 0xFFF0000000000123}) {
    REQUIRE(bits_of_sum({std::bit_cast<double>(bits)}) == bits);
  }
  // By way of f64 this would be a tie, and 1.
  REQUIRE(read_as<float>(sum_at_one_place<float>({1, 0x1p-24F, 0x1p-100F})).at(0) == 1 + 0x1p-23F);
  REQUIRE(read_as<float>(sum_at_one_place<std::complex<float>>(
              {{1, 1e30F}, {2, 5}, {4, -1e30F}})) == std::vector<float>{7, 5});
  REQUIRE(read_as<double>(sum_at_one_place<std::complex<double>>({{1, 8}, {2, -3}})) ==
          std::vector<double>{3, 5});
}

TEST_CASE("wrong triplets are refused with their place") {
  require_error(ISOBIT_INVALID_ARGUMENT, "triplet 1 is at row 2 and column 0", [] {
    from_triplets<double>(2, {0, 2}, {0, 0}, {1, 1});
  });
  require_error(ISOBIT_INVALID_ARGUMENT, "column -1",
                [] { from_triplets<double>(2, {0}, {-1}, {1}); });
  require_error(ISOBIT_INVALID_ARGUMENT, "must be f32",
                [] { from_triplets<int32_t>(1, {0}, {0}, {1}); });
  require_error(ISOBIT_OUT_OF_MEMORY, "out of memory",
                [] { from_triplets<double>(int64_t{1} << 50, {0}, {0}, {1}); });
}

TEST_CASE("the caller's rounding mode does not change what a file's text means") {
  const ScratchFile file(".mtx");
  file.write("%%MatrixMarket matrix array real general\n3 1\n0.3\n1e-400\n-0.1\n");
  const Device cpu = open("cpu");
  std::fesetround(FE_UPWARD);
  const Tensor tensor = load(file.path(), cpu);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  REQUIRE(mode == FE_UPWARD);
  REQUIRE(tensor.to_vector<double>() == std::vector<double>{0.3, 0, -0.1});
}

TEST_CASE("a saved matrix reads back with the same bits and sizes") {
  std::mt19937_64 random(1);
  const Csr matrix = random_matrix(random, 5000);
  for (const char* extension : {".mtx", ".MTX.gz", ".safetensors"}) {
    const ScratchFile file(extension);
    save(file.path(), matrix);
    REQUIRE(holds_csr(file.path()));
    const Csr again = load_csr(file.path(), matrix.device(), ISOBIT_I64);
    REQUIRE(again.column_count() == 1000);
    for (size_t part = 0; part < 3; ++part) {
      REQUIRE(again.tensors()[part].digest() == matrix.tensors()[part].digest());
    }
  }
}

TEST_CASE("a file with random damage is read or refused, and nothing worse") {
  std::mt19937_64 random(2);
  const Csr matrix = random_matrix(random, 6);
  for (const std::string extension : {".mtx", ".mtx.gz", ".safetensors", ".npy"}) {
    const ScratchFile file(extension);
    const bool is_dense = extension == ".npy";
    is_dense ? save(file.path(), matrix.values()) : save(file.path(), matrix);
    const std::string whole = file.read();
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      std::string bytes = whole;
      const size_t at = random() % bytes.size();
      const char letter =
          random() % 2 == 0 ? whole[random() % whole.size()] : static_cast<char>(random());
      const size_t removed = random() % 3;
      bytes.replace(at, removed, random() % 3, letter);
      file.write(bytes);
      try {
        is_dense ? load(file.path(), matrix.device())
                 : load_csr(file.path(), matrix.device()).values();
      } catch (const Error& error) {
        INFO(error.what());
        REQUIRE(error.status() == ISOBIT_INVALID_ARGUMENT);
        ++refused;
      }
    }
    REQUIRE(refused > 100);
  }
}
