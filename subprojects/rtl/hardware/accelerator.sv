// The chip: three memories, a sequencer, and three units in a pipeline of four stages: fetch,
// multiply, accumulate, finish.
//
// A host sets an operation up with `configure`. For each tile it writes the memories, raises
// `start`, and waits while `busy` is high. Between tiles the pipeline stands still, with its words
// and its partial sum. After the last, `flush` empties it. Results leave in the sequencer's order.
module accelerator (
    input logic clock,
    input logic reset,

    input logic       configure,
    input logic [2:0] operation,
    input logic [3:0] operand_type,
    input logic [3:0] bias_type,
    input logic [3:0] result_type,
    input logic [4:0] multipliers,
    input logic [4:0] shift,
    input logic       has_bias,
    input logic       relu,      // Before a Dot is rounded or narrowed.
    input logic       saturate,
    input logic       rectify,   // A ReLU of the finished f32 or integer, for any operation.

    // An elementwise operand or a bias has a word to itself, with zeros above it.
    input logic                          write_a,
    input logic                          write_b,
    input logic                          write_bias,
    input logic [types::AddressBits-1:0] write_address,
    input logic [   types::WordBits-1:0] write_data,

    // As in sequencer.sv.
    input logic                          start,
    input logic [types::AddressBits-1:0] last_row,
    input logic [types::AddressBits-1:0] last_column,
    input logic [types::AddressBits-1:0] last_word,
    input logic                          begins,
    input logic                          ends,

    input  logic        flush,
    output logic        busy,
    output logic        result_valid,
    output logic [63:0] result,
    output logic [63:0] busy_cycles,
    output logic [63:0] all_cycles
);
  struct packed {
    logic [2:0] operation;
    logic [3:0] operand_type;
    logic [3:0] bias_type;
    logic [3:0] result_type;
    logic [4:0] multipliers;
    logic [4:0] shift;
    logic has_bias;
    logic relu;
    logic saturate;
    logic rectify;
  } setup;

  always_ff @(posedge clock) begin
    if (configure) begin
      setup <= {
        operation, operand_type, bias_type, result_type, multipliers, shift,
        has_bias, relu, saturate, rectify
      };
    end
  end

  logic uses_floats, uses_bytes, uses_simple;
  assign uses_floats = setup.operand_type == types::F32 && setup.operation != types::Less &&
      setup.operation != types::Pass;
  assign uses_bytes = setup.operand_type == types::I8 && setup.operation == types::Dot;
  assign uses_simple = !uses_floats && !uses_bytes;

  // Fetching.
  logic issuing, issues_first, issues_last;
  logic [types::AddressBits-1:0] a_address, b_address, bias_address;
  sequencer sequencer (
      .clock,
      .reset,
      .start,
      .last_row,
      .last_column,
      .last_word,
      .pairs(setup.operation != types::Dot),
      .begins,
      .ends,
      .issuing,
      .a_address,
      .b_address,
      .bias_address,
      .first(issues_first),
      .last (issues_last)
  );

  logic [types::WordBits-1:0] a, b;
  logic [63:0] stored_bias, bias;
  assign bias = setup.has_bias ? stored_bias : 64'd0;
  operand_memory memory_a (
      .clock,
      .write(write_a),
      .write_address,
      .write_data,
      .read(issuing),
      .read_address(a_address),
      .read_data(a)
  );
  operand_memory memory_b (
      .clock,
      .write(write_b),
      .write_address,
      .write_data,
      .read(issuing),
      .read_address(b_address),
      .read_data(b)
  );
  operand_memory #(
      .Bits(64)
  ) memory_bias (
      .clock,
      .write(write_bias),
      .write_address,
      .write_data(write_data[63:0]),
      .read(issuing),
      .read_address(bias_address),
      .read_data(stored_bias)
  );

  // What waits for each later stage.
  logic to_multiply, to_accumulate, to_finish;
  logic multiply_first, multiply_last, accumulate_first, accumulate_last;
  logic flushing, multiply, accumulate, finish;
  assign busy = issuing || (flushing && (to_multiply || to_accumulate || to_finish));
  assign multiply = busy && to_multiply;
  assign accumulate = busy && to_accumulate;
  assign finish = busy && to_finish;

  always_ff @(posedge clock) begin
    if (reset) begin
      {to_multiply, to_accumulate, to_finish, flushing, result_valid} <= 0;
      busy_cycles <= 0;
      all_cycles  <= 0;
    end else begin
      all_cycles   <= all_cycles + 1;
      result_valid <= finish;
      if (flush || start) flushing <= flush;
      if (busy) begin
        busy_cycles <= busy_cycles + 1;
        to_finish <= to_accumulate && accumulate_last;
        to_accumulate <= to_multiply;
        accumulate_first <= multiply_first;
        accumulate_last <= multiply_last;
        to_multiply <= issuing;
        multiply_first <= issues_first;
        multiply_last <= issues_last;
      end
    end
  end

  logic [63:0] byte_result, float_result, simple_result;
  byte_unit byte_unit (
      .clock,
      .multipliers(setup.multipliers),
      .bias_type(setup.bias_type),
      .result_type(setup.result_type),
      .shift(setup.shift),
      .relu(setup.relu),
      .saturate(setup.saturate),
      .multiply(multiply && uses_bytes),
      .a,
      .b,
      .bias,
      .accumulate(accumulate && uses_bytes),
      .first(accumulate_first),
      .finish(finish && uses_bytes),
      .result(byte_result)
  );
  float_unit float_unit (
      .clock,
      .operation(setup.operation),
      .multipliers(setup.multipliers),
      .bias_type(setup.bias_type),
      .result_type(setup.result_type),
      .relu(setup.relu),
      .multiply(multiply && uses_floats),
      .multiply_first,
      .a,
      .b,
      .bias,
      .accumulate(accumulate && uses_floats),
      .first(accumulate_first),
      .finish(finish && uses_floats),
      .result(float_result)
  );
  simple_unit simple_unit (
      .clock,
      .operation(setup.operation),
      .operand_type(setup.operand_type),
      .compute(multiply && uses_simple),
      .a(a[63:0]),
      .b(b[63:0]),
      .hold(accumulate && uses_simple),
      .result(simple_result)
  );

  function automatic logic [63:0] rectified(input logic [3:0] dtype, input logic [63:0] value);
    if (dtype != types::F32) begin
      rectified = dtype < types::U8 && value > types::integer_mask(dtype[1:0]) >> 1 ? 64'd0 : value;
    end else if (types::is_f32_nan(value[30:0])) begin
      rectified = floats::nan(types::F32);
    end else begin
      rectified = value[31] ? 64'd0 : value;
    end
  endfunction

  logic [63:0] finished;
  assign finished = uses_simple ? simple_result : byte_result | float_result;
  always_ff @(posedge clock) begin
    if (finish) result <= setup.rectify ? rectified(setup.result_type, finished) : finished;
  end
endmodule
