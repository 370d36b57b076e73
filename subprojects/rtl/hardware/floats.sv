// The table of float formats. Magnitudes are the bits without the sign.
package floats;
  function automatic logic [5:0] fraction_bits(input logic [3:0] dtype);
    case (dtype)
      types::F64: fraction_bits = 52;
      types::F16: fraction_bits = 10;
      types::BF16: fraction_bits = 7;
      types::F8E4M3: fraction_bits = 3;
      types::F8E5M2: fraction_bits = 2;
      types::F4E2M1: fraction_bits = 1;
      default: fraction_bits = 23;
    endcase
  endfunction

  function automatic logic [5:0] exponent_bits(input logic [3:0] dtype);
    case (dtype)
      types::F64: exponent_bits = 11;
      types::F16, types::F8E5M2: exponent_bits = 5;
      types::F8E4M3: exponent_bits = 4;
      types::F4E2M1: exponent_bits = 2;
      default: exponent_bits = 8;
    endcase
  endfunction

  // The magnitude of the largest finite value. The next is infinity, where there is one.
  function automatic logic [63:0] largest(input logic [3:0] dtype);
    case (dtype)
      types::F64: largest = 64'h7fef_ffff_ffff_ffff;
      types::F16: largest = 64'h7bff;
      types::BF16: largest = 64'h7f7f;
      types::F8E4M3: largest = 64'h7e;
      types::F8E5M2: largest = 64'h7b;
      types::F4E2M1: largest = 64'h7;
      default: largest = 64'h7f7f_ffff;
    endcase
  endfunction

  // What a NaN becomes. F4E2M1 has none, and takes +6.
  function automatic logic [63:0] nan(input logic [3:0] dtype);
    case (dtype)
      types::F64: nan = 64'h7ff8_0000_0000_0000;
      types::F16: nan = 64'h7e00;
      types::BF16: nan = 64'h7fc0;
      types::F8E4M3: nan = 64'h7f;
      types::F8E5M2: nan = 64'h7e;
      types::F4E2M1: nan = 64'h7;
      default: nan = 64'h7fc0_0000;
    endcase
  endfunction

  function automatic logic [63:0] sign_bit(input logic [3:0] dtype);
    sign_bit = 64'd1 << (fraction_bits(dtype) + exponent_bits(dtype));
  endfunction

  // The exponent of the least normal value.
  function automatic logic signed [11:0] least_exponent(input logic [3:0] dtype);
    least_exponent = 12'd2 - (12'd1 << (exponent_bits(dtype) - 6'd1));
  endfunction
endpackage
