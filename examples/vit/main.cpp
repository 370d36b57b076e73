// Classifies images with a vision transformer, on isobit's public API alone (docs/vit.md).
#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <cstring>
#include <isobit/cpp/pending_file.hpp>

#include "report.hpp"
#include "seeded.hpp"

namespace vit {
namespace {

constexpr int digests_differ = 1;
constexpr int bad_input = 2;

isobit::Tensor read_pixels(const isobit::Device& cpu, const Request& request,
                           const Checkpoint& checkpoint) {
  const Size size = checkpoint.model.architecture.image;
  if (request.images.empty()) return seeded_pixels(cpu, size, request.seeded_images);
  std::vector<float> values;
  for (const std::string& path : request.images)
    append_pixels(read_image(path), size, checkpoint.preprocessing, values);
  return cpu.upload(std::span(values),
                    {std::ssize(request.images), channels, size.height, size.width});
}

Outcome classify(const isobit::Device& device, const Request& request, const Model& model,
                 const isobit::Tensor& pixels) {
  const int64_t count = pixels.shape().front();
  const int64_t classes = model.architecture.classes;
  const int64_t batch = std::min(count, request.batch);
  const isobit::Graph network = record_network(device, model, batch, request.execution);
  const isobit::Tensor output = device.empty(ISOBIT_F32, {batch, classes});
  std::vector<float> logits(count * classes);
  const auto start = std::chrono::steady_clock::now();
  for (int64_t done = 0; done < count; done += batch) {
    // The last batch overlaps the one before it, so that one graph serves all.
    const int64_t first = std::min(done, count - batch);
    network.replay({copy_to(device, pixels.narrow(0, first, batch))}, {output});
    std::ranges::copy(output.to_vector<float>(), logits.begin() + first * classes);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
    refuse(fmt::format("the logits are not finite: the model overflows {}",
                       isobit::dtype_name(request.execution.dtype)));
  }
  const isobit::Device cpu(pixels.device_handle());
  return {device.id(), device.info().name, cpu.upload(std::span(logits), {count, classes}),
          time.count()};
}

// One device's failure does not stop the others.
int classify_everywhere(const Request& request, const Model& model, const isobit::Tensor& pixels,
                        std::vector<Outcome>& outcomes) {
  bool has_failed = false;
  for (const isobit_plugin_info* plugin : isobit::list_plugins().loaded) {
    for (uint32_t index = 0; index < plugin->device_count; ++index) {
      const std::string id = isobit::device_id(*plugin, index);
      try {
        outcomes.push_back(classify(isobit::open(id), request, model, pixels));
      } catch (const isobit::Error& error) {
        if (error.status() == ISOBIT_INVALID_ARGUMENT) throw;
        outcomes.push_back({id, plugin->devices[index]->name, std::nullopt, 0, error.what()});
        if (error.status() == ISOBIT_UNSUPPORTED) continue;
        fmt::print(stderr, "vit: {}: {}\n", id, printable(error.what()));
        has_failed = true;
      }
    }
  }
  if (request.execution.mode == ISOBIT_EXACT && !all_agree(outcomes)) return digests_differ;
  return has_failed ? bad_input : 0;
}

int serve(const Request& request) {
  // What can fail at once does so before a download or a long run.
  const isobit::Device cpu = isobit::open("cpu");
  const isobit::Device device = isobit::open(request.device, request.options);
  const auto begin_file = [](const std::string& path) {
    return path.empty() ? std::nullopt : std::make_optional<isobit::PendingFile>(path);
  };
  const auto pixels_file = begin_file(request.pixels_path);
  const auto logits_file = begin_file(request.logits_path);

  const Checkpoint checkpoint = request.seeded ? Checkpoint{seeded_model(cpu, *request.seeded)}
                                               : open_checkpoint(cpu, ModelFiles(request.model));
  const isobit::Tensor pixels = read_pixels(cpu, request, checkpoint);
  std::vector<Outcome> outcomes;
  int status = 0;
  if (request.all_devices) {
    status = classify_everywhere(request, checkpoint.model, pixels, outcomes);
  } else {
    outcomes.push_back(classify(device, request, checkpoint.model, pixels));
  }

  if (pixels_file) pixels_file->write(pixels);
  if (logits_file) logits_file->write(*outcomes.front().logits);
  if (pixels_file) pixels_file->commit();
  if (logits_file) logits_file->commit();
  print_report(request, checkpoint, outcomes);
  return status;
}

}  // namespace
}  // namespace vit

int main(int count, char** words) {
  // Past a file size limit, a write should fail with a message, not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  int status = 0;
  const auto complain = [&](isobit_status failure, const char* message) {
    std::fprintf(stderr, "vit: %s\n", vit::printable(message).c_str());
    status = vit::bad_input;
    return failure;
  };
  isobit::to_status(complain, [&] {
    if (const auto request = vit::parse_command_line(count, words)) status = vit::serve(*request);
    if (std::fflush(stdout) != 0)
      vit::refuse(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  });
  return status;
}
