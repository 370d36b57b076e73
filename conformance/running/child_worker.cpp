// Both ends of the talk with a child. The parent sends [function, argument]; the child answers
// {"result"} or {"error"}, and during a check may first send {"oracle"}. The oracle stays in the
// parent, where no plugin can disturb it and one answer serves every device.
#include <nlohmann/json.hpp>

#include "conformance/outcome_json.hpp"
#include "conformance/running/process.hpp"

namespace isobit::conformance {
namespace {

// CBOR, because a path or a plugin's string need not be UTF-8.
void send(const Channel& channel, const Json& message) { channel.send(Json::to_cbor(message)); }
Json receive(const Channel& channel) { return Json::from_cbor(channel.receive<uint8_t>()); }

void send_array(const Channel& channel, const Array& array) {
  channel.send(std::vector{array.dtype});
  channel.send(array.shape);
  channel.send(array.bytes);
}

// Braces fix the order of evaluation.
Array receive_array(const Channel& channel) {
  return {channel.receive<Dtype>().at(0), channel.receive<int64_t>(), channel.receive<std::byte>()};
}

void send_answer(const Channel& channel, const Answer& answer) {
  send_array(channel, answer.output);
  channel.send(answer.tolerances);
  channel.send(answer.terms);
  channel.send(answer.refused);
  channel.send(std::vector{answer.later_outputs.size()});
  for (const Array& output : answer.later_outputs) send_array(channel, output);
}

Answer receive_answer(const Channel& channel) {
  Answer answer{receive_array(channel), channel.receive<Tolerance>(), channel.receive<Terms>()};
  answer.refused = channel.receive<int64_t>();
  answer.later_outputs.resize(channel.receive<size_t>().at(0));
  for (Array& output : answer.later_outputs) output = receive_array(channel);
  return answer;
}

Json pack(const PluginFacts& plugin) {
  return Json::array(
      {plugin.name, plugin.version, plugin.path, plugin.device_count, plugin.no_device_reason});
}
PluginFacts plugin_from(const Json& list) {
  return {list.at(0), list.at(1), list.at(2), list.at(3), list.at(4)};
}

Json pack(const DeviceFacts& device) {
  return Json::array(
      {device.id, device.name, device.vendor, device.type, device.driver, pack(device.plugin)});
}
DeviceFacts device_from(const Json& list) {
  return {list.at(0), list.at(1), list.at(2), list.at(3), list.at(4), plugin_from(list.at(5))};
}

Json pack(const Target& target) {
  return Json::array({target.plugin_files, target.id, target.options});
}
Target target_from(const Json& list) { return {list.at(0), list.at(1), list.at(2)}; }

Json pack(const Assignment& task) {
  return Json::array(
      {task.level, task.seed, task.ulp_limit ? Json(*task.ulp_limit) : Json(), task.index});
}
Assignment assignment_from(const Json& list) {
  Assignment task{list.at(0), list.at(1), std::nullopt, list.at(3)};
  if (!list.at(2).is_null()) task.ulp_limit = list.at(2).get<uint64_t>();
  return task;
}

class ChildWorker final : public Worker {
 public:
  explicit ChildWorker(uint64_t timeout_seconds) : process_(timeout_seconds) {
    try {
      ask("greet", {});
    } catch (const WorkerLost& lost) {
      throw Error(ISOBIT_INTERNAL, std::string("a child process did not start: ") + lost.what() +
                                       "; --in-process needs none");
    }
  }

  PluginFacts load(const std::string& path) override { return plugin_from(ask("load", path)); }
  Options refusals(const Target& target) override { return ask("refusals", pack(target)); }
  DeviceFacts open(const Target& target) override { return device_from(ask("open", pack(target))); }

  Outcome check(const Assignment& assignment, const Oracle& oracle) override {
    const Json result = ask("check", pack(assignment), oracle);
    Outcome outcome = result;
    outcome.spoils_device = result.at("spoils_device");
    return outcome;
  }

  std::vector<std::string> finish() override {
    std::vector<std::string> libraries = ask("finish", {});
    process_.await_exit();
    return libraries;
  }

 private:
  Json ask(const char* function, const Json& argument, const Oracle& oracle = {}) {
    const Channel& channel = process_.channel();
    try {
      send(channel, Json::array({function, argument}));
      Json reply = receive(channel);
      for (; reply.contains("oracle"); reply = receive(channel))
        send_answer(channel, oracle(reply.at("oracle")));
      if (reply.contains("error")) throw Error(reply.at("status"), reply.at("error"));
      return reply.at("result");
    } catch (const WorkerLost& lost) {
      // Its status says more than a closed socket does.
      if (!lost.hung) process_.await_exit();
      throw;
    } catch (const Json::exception&) {
      throw WorkerLost("the process sent a damaged answer", false);
    }
  }

  ChildProcess process_;
};

Json perform(Worker& worker, const std::string& function, const Json& argument,
             const Channel& channel) {
  if (function == "load") return pack(worker.load(argument));
  if (function == "refusals") return worker.refusals(target_from(argument));
  if (function == "open") return pack(worker.open(target_from(argument)));
  if (function == "finish") return worker.finish();
  if (function != "check") return {};
  const Outcome outcome = worker.check(assignment_from(argument), [&](Detail detail) {
    send(channel, {{"oracle", detail}});
    return receive_answer(channel);
  });
  Json result = outcome;
  result["spoils_device"] = outcome.spoils_device;
  return result;
}

}  // namespace

std::unique_ptr<Worker> start_child_worker(uint64_t timeout_seconds) {
  return std::make_unique<ChildWorker>(timeout_seconds);
}

void serve_parent() {
  keep_freed_memory();
  const Channel channel(ChildProcess::join_parent(), std::nullopt);
  const std::unique_ptr<Worker> worker = start_local_worker();
  for (std::string function; function != "finish";) {
    const Json request = receive(channel);
    function = request.at(0);
    Json reply;
    const auto fail = [&](isobit_status status, const char* message) {
      reply = {{"error", message}, {"status", status}};
      return status;
    };
    to_status(fail, [&] { reply["result"] = perform(*worker, function, request.at(1), channel); });
    send(channel, reply);
  }
}

}  // namespace isobit::conformance
