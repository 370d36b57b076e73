// The chip's sizes, operations and element types. driver/chip.hpp repeats the sizes and codes.
package types;
  localparam int WordBits = 128;
  localparam int AddressBits = 12;
  localparam int ByteLanes = WordBits / 8;
  localparam int FloatLanes = WordBits / 32;

  localparam logic [2:0] Dot = 0;
  localparam logic [2:0] Sum = 1;
  localparam logic [2:0] Add = 2;
  localparam logic [2:0] Multiply = 3;
  localparam logic [2:0] Less = 4;
  localparam logic [2:0] Pass = 5;

  // The codes of <isobit/dtype.h>. From I8 on they are integers: bit 2 marks the unsigned ones,
  // and the low two bits are the logarithm of the size in bytes.
  localparam logic [3:0] F64 = 1;
  localparam logic [3:0] F32 = 2;
  localparam logic [3:0] F16 = 3;
  localparam logic [3:0] BF16 = 4;
  localparam logic [3:0] F8E4M3 = 5;
  localparam logic [3:0] F8E5M2 = 6;
  localparam logic [3:0] F4E2M1 = 7;
  localparam logic [3:0] I8 = 8;
  localparam logic [3:0] U8 = 12;

  // The long accumulator counts units of 2^-PointPosition. float_unit.sv derives both.
  localparam int SumBits = 736;
  localparam int PointPosition = 354;

  function automatic logic [63:0] integer_mask(input logic [1:0] size);
    integer_mask = {{32{size == 3}}, {16{size >= 2}}, {8{size >= 1}}, 8'hff};
  endfunction

  // The integer in the low bits, as 64 bits of the same value.
  function automatic logic [63:0] widen(input logic [3:0] dtype, input logic [63:0] bits);
    logic [63:0] mask;
    mask = integer_mask(dtype[1:0]);
    widen = dtype < U8 && (bits & mask) > mask >> 1 ? bits | ~mask : bits & mask;
  endfunction

  function automatic logic is_f32_nan(input logic [30:0] magnitude);
    is_f32_nan = magnitude > 31'h7f80_0000;
  endfunction
endpackage
