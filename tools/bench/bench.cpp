#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "conformance/runner.hpp"
#include "tools/arguments.hpp"
#include "tools/bench/measure.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

using bench::Benchmark;

// 0 stands for a setting that is left unset.
std::vector<uint64_t> read_list(const Arguments& arguments, const std::string& flag,
                                uint64_t most) {
  std::vector<uint64_t> values;
  for (const std::string& item : split_list(arguments.text(flag).value_or("default"))) {
    values.push_back(item == "default" ? 0 : parse_number(flag, item, 1, most));
  }
  return values;
}

// Launches that are timed side by side: they differ in their chunks alone.
struct Heat {
  Device device;
  Benchmark benchmark;
  std::vector<Settings> settings;
};

std::vector<Heat> heats_for(const Arguments& arguments, const Device& device,
                            const Benchmark& benchmark) {
  std::vector<uint64_t> threads = read_list(arguments, "threads", ISOBIT_MAX_THREADS);
  std::vector<uint64_t> chunks = read_list(arguments, "chunk", uint64_t{1} << 40);
  if (benchmark.sweeps) {
    if (arguments.has("threads") || arguments.has("chunk") || !device.id().starts_with("cpu:"))
      return {};
    threads.assign(conformance::thread_counts.begin(), conformance::thread_counts.end());
    chunks.assign(conformance::chunk_sizes.begin(), conformance::chunk_sizes.end());
  }
  std::vector<isobit_mode> modes{arguments.mode().value_or(ISOBIT_EXACT)};
  if (!arguments.has("mode") && benchmark.has_fast_kernel) modes.push_back(ISOBIT_FAST);
  std::vector<Heat> heats;
  for (const isobit_mode mode : modes) {
    for (const uint64_t count : threads) {
      Heat& heat = heats.emplace_back(Heat{device, benchmark, {}});
      for (const uint64_t chunk : chunks) {
        heat.settings.push_back({.attributes = benchmark.attributes,
                                 .mode = mode,
                                 .out_dtype = benchmark.out_dtype,
                                 .threads = static_cast<uint32_t>(count),
                                 .chunk = chunk,
                                 .constant_inputs = benchmark.constant_b ? 0b10U : 0});
      }
    }
  }
  return heats;
}

bool selects(const std::string& filter, const Benchmark& benchmark, const Device& device) {
  if (benchmark.slow_on_cpus && std::string_view(device.info().type) == "cpu")
    return filter == benchmark.name;
  return conformance::matches(filter, benchmark.name);
}

// In the order of the filters; a benchmark that several match runs once.
std::vector<Heat> list_heats(const Arguments& arguments) {
  const auto all_of = [&](const char* flag, const char* otherwise) {
    return arguments.has(flag) ? arguments.all(flag) : std::vector<std::string>{otherwise};
  };
  const auto devices = open_devices(all_of("device", "cpu"), arguments.pairs("option"));
  const isobit_mode mode = arguments.mode().value_or(ISOBIT_EXACT);
  const std::vector<Benchmark> benchmarks = bench::list_benchmarks();
  std::vector<Heat> heats;
  std::set<std::pair<const Benchmark*, const Device*>> listed;
  for (const std::string& filter : all_of("filter", "*")) {
    bool matched = false;
    for (const Benchmark& benchmark : benchmarks) {
      for (const auto& [device, options] : devices) {
        if (!selects(filter, benchmark, device) ||
            !device.supports(benchmark.op, benchmark.dtype, mode))
          continue;
        const std::vector<Heat> own = heats_for(arguments, device, benchmark);
        matched = matched || !own.empty();
        if (listed.emplace(&benchmark, &device).second)
          heats.insert(heats.end(), own.begin(), own.end());
      }
    }
    if (!matched)
      refuse("--filter '" + filter +
             "' matches no benchmark that the device can run; names look like matmul/f32/1024");
  }
  return heats;
}

Json result_json(const Heat& heat, const Settings& settings, const bench::Measurement& measured) {
  Json result{{"name", heat.benchmark.name},
              {"device", heat.device.id()},
              {"hardware", heat.device.info().name},
              {"mode", conformance::mode_name(settings.mode)},
              {"threads", settings.threads == 0 ? isobit_default_threads() : settings.threads},
              {"threads_set", settings.threads != 0},
              {"chunk", settings.chunk == 0 ? Json() : Json(settings.chunk)},
              {"seconds", measured.seconds},
              {"peer", nullptr},
              {"peer_seconds", nullptr},
              {"ratio", nullptr}};
  if (measured.peer_seconds) {
    result.update({{"peer", measured.peer},
                   {"peer_seconds", *measured.peer_seconds},
                   {"ratio", *measured.peer_seconds / measured.seconds}});
  } else {
    result["peer_skipped"] = measured.peer;
  }
  return result;
}

std::vector<std::string> result_row(const Heat& heat, const Settings& settings,
                                    const bench::Measurement& measured) {
  const auto setting = [](uint64_t value) {
    return value == 0 ? "default" : std::to_string(value);
  };
  const std::optional<double> peer = measured.peer_seconds;
  return {heat.benchmark.name,
          heat.device.id(),
          conformance::mode_name(settings.mode),
          setting(settings.threads),
          setting(settings.chunk),
          duration_text(measured.seconds),
          peer ? fmt::format("{:.2f}", *peer / measured.seconds) : "SKIP",
          peer ? measured.peer + ", " + duration_text(*peer) : measured.peer};
}

int run_benchmarks(const Arguments& arguments) {
  const std::vector<Heat> heats = list_heats(arguments);
  Json results = Json::array();
  Json unsupported = Json::array();
  std::vector<std::vector<std::string>> rows{
      {"NAME", "DEVICE", "MODE", "THREADS", "CHUNK", "TIME", "RATIO", "FASTEST PEER"}};
  bench::Inputs inputs;
  for (size_t index = 0; index < heats.size(); ++index) {
    const Heat& heat = heats[index];
    Progress progress;
    progress.show(index, heats.size(), heat.benchmark.name);
    std::vector<bench::Measurement> measured;
    try {
      measured = measure(heat.device, heat.benchmark, heat.settings, inputs);
    } catch (const Error& error) {
      // A device may have an op and a dtype, and yet not these sizes or this output.
      const bool ran_nothing = results.empty() && index + 1 == heats.size();
      if (error.status() != ISOBIT_UNSUPPORTED || ran_nothing) throw;
      unsupported.push_back(
          {{"name", heat.benchmark.name}, {"device", heat.device.id()}, {"reason", error.what()}});
      rows.push_back({heat.benchmark.name, heat.device.id(), "", "", "", "", "SKIP", error.what()});
    }
    for (size_t at = 0; at < measured.size(); ++at) {
      results.push_back(result_json(heat, heat.settings[at], measured[at]));
      rows.push_back(result_row(heat, heat.settings[at], measured[at]));
    }
  }
  if (arguments.has("json")) {
    print_json({{"results", results}, {"unsupported", unsupported}});
  } else {
    print_table(rows);
  }
  return 0;
}

}  // namespace

Command bench_command() {
  return {"bench",
          "",
          "Time ops beside the fastest peer; a ratio above 1 means that isobit is faster.",
          "isobit bench --filter 'matmul/f32/1024' --threads 1,2",
          {{"device", "D", "such as cpu or cuda:1; cpu by default", true},
           option_flag,
           {"filter", "GLOB", "run the benchmarks whose names, OP/DTYPE/SIZE, match", true},
           {"mode", "M", "exact or fast; by default both, where they differ"},
           {"threads", "N,N...", "thread counts to try; `default` leaves it unset"},
           {"chunk", "N,N...", "chunk sizes to try; `default` leaves it unset"}},
          run_benchmarks};
}

}  // namespace isobit::tool
