// Sums of i8 products in i32, with a bias, and then the shift, ReLU and narrowing.
module byte_unit (
    input logic clock,

    input logic [4:0] multipliers,  // Those from this number on are off.
    input logic [3:0] bias_type,
    input logic [3:0] result_type,
    input logic [4:0] shift,
    input logic       relu,
    input logic       saturate,

    input logic                       multiply,
    input logic [types::WordBits-1:0] a,
    input logic [types::WordBits-1:0] b,
    input logic [               63:0] bias,

    input logic accumulate,
    input logic first,

    input  logic        finish,
    output logic [63:0] result
);
  localparam int DotBits = 16 + $clog2(types::ByteLanes);

  logic signed [DotBits-1:0] products;
  logic signed [31:0] wide_bias, sum;

  function automatic logic signed [DotBits-1:0] dot(input logic [types::WordBits-1:0] x, y);
    logic signed [15:0] product;
    dot = 0;
    for (int lane = 0; lane < types::ByteLanes; lane++) begin
      product = $signed(x[8*lane+:8]) * $signed(y[8*lane+:8]);
      dot = dot + (lane < multipliers ? DotBits'(product) : DotBits'(0));
    end
  endfunction

  // Ties go to even.
  function automatic logic signed [31:0] divided(input logic signed [31:0] value);
    logic signed [31:0] quotient;
    logic [31:0] remainder, half;
    quotient = value >>> shift;
    remainder = value & ~(32'hffff_ffff << shift);
    half = (32'd1 << shift) >> 1;
    divided = quotient + 32'(shift != 0 && remainder + 32'(quotient[0]) > half);
  endfunction

  function automatic logic [63:0] narrowed(input logic signed [31:0] value);
    logic [63:0] mask, highest, wide;
    logic is_signed;
    mask = types::integer_mask(result_type[1:0]);
    is_signed = result_type < types::U8;
    highest = is_signed ? mask >> 1 : mask;
    wide = {{32{value[31]}}, value};
    if (!value[31]) narrowed = saturate && wide > highest ? highest : wide;
    else if (relu || (saturate && !is_signed)) narrowed = 0;
    else narrowed = saturate && wide < ~highest ? ~highest : wide;
    narrowed = narrowed & mask;
  endfunction

  always_ff @(posedge clock) begin
    if (accumulate) sum <= (first ? wide_bias : sum) + 32'(products);
    if (multiply) begin
      products  <= dot(a, b);
      wide_bias <= 32'(types::widen(bias_type, bias));
    end
  end

  always_comb begin
    result = 0;
    if (finish) result = narrowed(divided(sum));
  end
endmodule
