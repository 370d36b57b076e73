// A float of any format, as the value that the long accumulator starts from.
module float_bias (
    input logic clock,

    input logic        decode,
    input logic [ 3:0] dtype,
    input logic [63:0] bits,

    output logic signed [53:0] significand,
    output logic        [ 9:0] position,    // Of the bit above its sign; 0 if it lies lower.
    output logic        [ 1:0] infinities,  // Negative and positive; a NaN is both.
    output logic               is_huge,     // At least 2^355. Only an f64 can be this,
    output logic               is_tiny      // or have bits below the accumulator's lowest.
);
  localparam logic signed [11:0] LeastHugeScale = 355 - 52;

  function automatic logic [67:0] decoded(input logic [63:0] value);
    logic [63:0] magnitude, largest;
    logic [52:0] hidden_bit, whole;
    logic [10:0] exponent;
    logic signed [11:0] scale, top;
    logic negative;
    logic [1:0] specials;
    negative = (value & floats::sign_bit(dtype)) != 0;
    magnitude = value & ~floats::sign_bit(dtype);
    exponent = 11'(magnitude >> floats::fraction_bits(dtype));
    hidden_bit = 53'd1 << floats::fraction_bits(dtype);
    whole = (53'(magnitude) & (hidden_bit - 1)) | (exponent == 0 ? 53'd0 : hidden_bit);
    // The value is whole * 2^scale.
    scale = floats::least_exponent(dtype) + 12'(exponent) - 12'(exponent != 0) -
        12'(floats::fraction_bits(dtype));
    top = scale + 12'(types::PointPosition + 54);

    largest = floats::largest(dtype);
    if (magnitude <= largest) specials = 2'b00;
    else if (magnitude != largest + 1 || dtype == types::F8E4M3) specials = 2'b11;
    else specials = negative ? 2'b10 : 2'b01;

    decoded = {
      negative ? -{1'b0, whole} : {1'b0, whole},
      top[11] ? 10'd0 : top[9:0],
      specials,
      scale >= LeastHugeScale,
      top < 12'sd54
    };
  endfunction

  always_ff @(posedge clock) begin
    if (decode) {significand, position, infinities, is_huge, is_tiny} <= decoded(bits);
  end
endmodule
