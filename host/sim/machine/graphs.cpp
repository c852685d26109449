#include <algorithm>

#include "sim/machine/machine.h"

// Stream capture and graph replay. A graph is the captured work, in order, each piece with the stream that it was on.
namespace ptxrun::sim {
namespace {

void begin_capture(Machine& machine, CUstream stream, CUstreamCaptureMode /*mode*/) {
  require(stream != nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  machine.stream(stream);
  require(machine.captures.emplace(stream, Capture{std::make_shared<Graph>(), 0}).second, CUDA_ERROR_ILLEGAL_STATE);
}

// Whether the last piece of work on every stream comes before the end of the first stream.
bool is_joined(const Graph& graph) {
  std::vector<size_t> known(graph.lanes);
  known[0] = graph.nodes.size();
  for (size_t index = graph.nodes.size(); index-- > 0;) {
    const Graph::Node& node = graph.nodes[index];
    if (index >= known[node.lane]) return false;
    if (!node.awaited) continue;
    size_t& reached = known[graph.nodes[*node.awaited].lane];
    reached = std::max(reached, *node.awaited + 1);
  }
  return true;
}

void end_capture(Machine& machine, CUstream stream, CUgraph* out) {
  const Capture* capture = machine.capture_of(stream);
  require(capture != nullptr && capture->lane == 0, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  const std::shared_ptr<Graph> graph = capture->graph;
  std::erase_if(machine.captures, [&](const auto& entry) { return entry.second.graph == graph; });
  require(is_joined(*graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  machine.graphs.add(out, graph);
}

void instantiate_graph(Machine& machine, CUgraphExec* out, CUgraph graph, unsigned long long /*flags*/) {
  machine.executable_graphs.add(out, machine.graphs.at(graph));
}

void upload_graph(Machine& machine, CUgraphExec graph, CUstream stream) {
  machine.executable_graphs.at(graph);
  machine.stream(stream);
}

void launch_graph(Machine& machine, CUgraphExec handle, CUstream stream) {
  const Graph& graph = *machine.executable_graphs.at(handle);
  std::vector<std::shared_ptr<Stream>> lanes = {machine.stream(stream)};
  while (lanes.size() < graph.lanes) lanes.push_back(std::make_shared<Stream>());
  std::vector<Milestone> ends;
  ends.reserve(graph.nodes.size());
  for (const Graph::Node& node : graph.nodes) {
    const std::shared_ptr<Stream>& lane = lanes[node.lane];
    ends.push_back(node.event ? machine.record(*node.event, lane)
                              : machine.work.submit(lane, node.awaited ? wait_for(ends[*node.awaited]) : node.work));
  }
}

void destroy_graph(Machine& machine, CUgraph graph) { machine.graphs.remove(graph); }

void destroy_executable_graph(Machine& machine, CUgraphExec graph) { machine.executable_graphs.remove(graph); }

}  // namespace

void add_graph_entries(cuda::Driver& driver) {
  driver.StreamBeginCapture = kEntry<begin_capture>;
  driver.StreamEndCapture = kEntry<end_capture>;
  driver.GraphInstantiateWithFlags = kEntry<instantiate_graph>;
  driver.GraphUpload = kEntry<upload_graph>;
  driver.GraphLaunch = kEntry<launch_graph>;
  driver.GraphDestroy = kEntry<destroy_graph, Needs::release>;
  driver.GraphExecDestroy = kEntry<destroy_executable_graph, Needs::release>;
}

}  // namespace ptxrun::sim
