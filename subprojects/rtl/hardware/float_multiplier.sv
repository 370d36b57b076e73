// The exact product of two f32 values, as a term of the long accumulator.
module float_multiplier (
    input logic clock,

    input logic        multiply,
    input logic        is_on,  // Otherwise the term is 0.
    input logic [31:0] a,
    input logic [31:0] b,

    output logic [63:0] term,
    output logic [ 1:0] infinities  // Negative and positive; a NaN is both.
);
  // An f32 is its significand times 2^(scale - 150).
  localparam logic [9:0] PositionOffset = 10'(types::PointPosition - 2 * 150);

  function automatic logic [9:0] scale(input logic [7:0] exponent);
    scale = exponent == 0 ? 10'd1 : 10'(exponent);
  endfunction

  function automatic logic [63:0] product(input logic [31:0] x, y);
    logic [47:0] magnitude;
    magnitude = {x[30:23] != 0, x[22:0]} * {y[30:23] != 0, y[22:0]};
    product = {
      x[31] == y[31] ? 54'(magnitude) : -(54'(magnitude)),
      scale(x[30:23]) + scale(y[30:23]) + PositionOffset
    };
  endfunction

  function automatic logic [1:0] product_infinities(input logic [31:0] x, y);
    if (x[30:23] != 8'hff && y[30:23] != 8'hff) product_infinities = 2'b00;
    else if (types::is_f32_nan(x[30:0]) || types::is_f32_nan(y[30:0])) product_infinities = 2'b11;
    else if (x[30:0] == 0 || y[30:0] == 0) product_infinities = 2'b11;
    else product_infinities = x[31] == y[31] ? 2'b01 : 2'b10;
  endfunction

  always_ff @(posedge clock) begin
    if (multiply) begin
      term <= is_on ? product(a, b) : 64'd0;
      infinities <= is_on ? product_infinities(a, b) : 2'b00;
    end
  end
endmodule
