// An SRAM with one port for each direction. A read takes a cycle, and its word then stays.
module operand_memory #(
    parameter int Bits = types::WordBits
) (
    input  logic                          clock,
    input  logic                          write,
    input  logic [types::AddressBits-1:0] write_address,
    input  logic [              Bits-1:0] write_data,
    input  logic                          read,
    input  logic [types::AddressBits-1:0] read_address,
    output logic [              Bits-1:0] read_data
);
  logic [Bits-1:0] words[2**types::AddressBits];

  always_ff @(posedge clock) begin
    if (read) read_data <= words[read_address];
    if (write) words[write_address] <= write_data;
  end
endmodule
