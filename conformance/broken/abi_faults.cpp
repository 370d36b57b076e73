// Plugins that break a rule of the ABI, or their whole process.
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "conformance/broken/fault.hpp"
#include "conformance/checks/float_control.hpp"

namespace isobit::broken {
namespace {

constexpr const char* hostile_text =
    "<script>alert(\"&\")</script>]]>\x1b[2J\xc2\x9b\xff\xe2\x80\xae\xef\xbf\xbf\nPASS: "
    "caf\xc3\xa9";

void crash() { std::raise(SIGSEGV); }

void leave() { _exit(0); }

void hang() {
  for (;;) pause();
}

// The length of the one case labelled `short`.
template <void (*misbehave)()>
void on_37_elements(Launch& launch) {
  if (launch.output().size() == 37) misbehave();
  launch.good();
}

void lose_device(Launch& launch) {
  static bool lost = false;
  lost = lost || launch.output().size() == 37;
  if (lost) throw Error(ISOBIT_DEVICE_LOST, "an illegal address");
  launch.good();
}

template <void (*misbehave)()>
void when_listing(isobit_plugin& table) {
  table.describe = [](auto... all) {
    misbehave();
    return unedited().describe(all...);
  };
}

// `edit` may change the request, or refuse it.
template <void (*edit)(isobit_request&, const isobit_request* given)>
void before_prepare(isobit_plugin& table) {
  table.prepare = [](isobit_plugin_device* device, const isobit_request* given, auto... rest) {
    isobit_request request = *given;
    const isobit_status status = to_status(host().fail, [&] { edit(request, given); });
    return status != ISOBIT_OK ? status : unedited().prepare(device, &request, rest...);
  };
}

void drop_attributes(isobit_request& request, const isobit_request*) {
  if (request.op == std::string_view("add")) request.attribute_count = 0;
}

void match_prefix(isobit_request& request, const isobit_request*) {
  if (std::string_view(request.op).starts_with("add")) request.op = "add";
}

void refuse_longer(isobit_request&, const isobit_request* given) {
  if (given->size > sizeof *given)
    throw Error(ISOBIT_UNSUPPORTED, "the request has the wrong size");
}

void read_past_size(isobit_request&, const isobit_request* given) {
  if (given->constants != nullptr && given->constants[0].offset % 2 != 0)
    throw Error(ISOBIT_UNSUPPORTED, "a constant at an odd address");
}

template <isobit_status status, bool with_message>
void misreport_allocation(isobit_plugin& table) {
  table.allocate = [](isobit_plugin_device* device, uint64_t bytes, isobit_plugin_memory** memory) {
    if (bytes >> 40 == 0) return unedited().allocate(device, bytes, memory);
    return with_message ? host().fail(status, "too large") : status;
  };
}

void speak_hostile_text(isobit_plugin& table) {
  table.version = hostile_text;
  table.describe = [](isobit_device_sink sink, void* context) {
    const isobit_device_info info{sizeof info,  0,           hostile_text, hostile_text,
                                  hostile_text, hostile_text};
    sink(context, &info);
    return ISOBIT_OK;
  };
}

}  // namespace

std::vector<Fault> abi_faults() {
  return {
      {"leaked_rounding_mode", "add/*",
       [](Launch& launch) {
         launch.good();
         std::fesetround(FE_TOWARDZERO);
       }},
      {"leaked_flush_to_zero", "add/*",
       [](Launch& launch) {
         launch.good();
         conformance::set_control_register(conformance::control_register() |
                                           conformance::flush_bits);
       }},
      {"crash", "add/f32/exact", on_37_elements<crash>},
      {"hang", "add/f32/exact", on_37_elements<hang>},
      {"exit", "add/f32/exact", on_37_elements<leave>},
      {"lost_device", "add/f32/exact", lose_device},
      {"hang_always", "add/f32/*", [](Launch&) { hang(); }},
      {"crash_at_exit", "add/*",
       [](Launch& launch) {
         std::atexit(crash);
         launch.good();
       }},
      {.name = "crash_when_loaded", .edit_table = [](isobit_plugin&) { crash(); }},
      {.name = "crash_when_listed", .edit_table = when_listing<crash>},
      {.name = "hang_when_listed", .edit_table = when_listing<hang>},
      {.name = "crash_when_opened",
       .edit_table =
           [](isobit_plugin& table) {
             table.open = [](uint32_t, const isobit_option*, uint32_t,
                             isobit_plugin_device**) -> isobit_status { std::abort(); };
           }},
      {"false_claim_of_support", "conv2d/*",
       [](Launch&) { throw Error(ISOBIT_UNSUPPORTED, "not yet written"); }},
      {"empty_kernel", "conv2d/*", [](Launch&) {}},
      {"kept_request", "add/*",
       [](Launch& launch) {
         if (launch.plan.request->input_count == 2) launch.good();
       }},
      {.name = "ignored_attribute", .edit_table = before_prepare<drop_attributes>},
      {.name = "op_matched_by_prefix", .edit_table = before_prepare<match_prefix>},
      {.name = "refused_newer_struct", .edit_table = before_prepare<refuse_longer>},
      {.name = "read_past_older_struct", .edit_table = before_prepare<read_past_size>},
      {.name = "ignored_option",
       .edit_table =
           [](isobit_plugin& table) {
             table.open = [](uint32_t index, const isobit_option*, uint32_t,
                             isobit_plugin_device** device) {
               return unedited().open(index, nullptr, 0, device);
             };
           }},
      {.name = "ignored_extension_version",
       .edit_table =
           [](isobit_plugin& table) {
             table.extension = [](const char* name, uint32_t) {
               return unedited().extension(name, ISOBIT_BOUNDS_VERSION);
             };
           }},
      {.name = "wrong_status", .edit_table = misreport_allocation<ISOBIT_INTERNAL, true>},
      {.name = "failure_without_message",
       .edit_table = misreport_allocation<ISOBIT_OUT_OF_MEMORY, false>},
      {"hostile_strings", "add/*", [](Launch&) { throw Error(ISOBIT_INTERNAL, hostile_text); },
       nullptr, speak_hostile_text},
  };
}

}  // namespace isobit::broken
