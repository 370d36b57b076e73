/* All that differs between the broken plugins' files. */
const char* const isobit_fault_name = FAULT;
