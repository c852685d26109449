#include "sim/machine/machine.h"

// The process's shared machine, the private ones, and which of them each thread uses.
namespace ptxrun::sim {

struct Instance {
  std::mutex mutex;
  std::unique_ptr<Machine> machine = std::make_unique<Machine>(Options{});
};

namespace {

struct PrivateInstances {
  std::mutex mutex;
  std::map<uintptr_t, Instance*> by_context;
};

// Never destroyed, since a program may close its handles from its own static destructors.
PrivateInstances& private_instances() {
  static auto* const instances = new PrivateInstances;
  return *instances;
}

thread_local Instance* chosen_instance = nullptr;

Instance& current_instance() {
  if (chosen_instance != nullptr) return *chosen_instance;
  static Instance shared;
  return shared;
}

}  // namespace

std::mutex& machine_mutex() { return current_instance().mutex; }

std::unique_ptr<Machine>& the_machine() { return current_instance().machine; }

void choose_machine(uintptr_t context) {
  const std::scoped_lock lock(private_instances().mutex);
  const auto found = private_instances().by_context.find(context);
  chosen_instance = found != private_instances().by_context.end() ? found->second : nullptr;
}

PrivateMachine::PrivateMachine() : instance_(std::make_unique<Instance>()) {
  const std::scoped_lock lock(private_instances().mutex);
  private_instances().by_context[instance_->machine->context] = chosen_instance = instance_.get();
}

PrivateMachine::~PrivateMachine() {
  const std::scoped_lock lock(private_instances().mutex);
  private_instances().by_context.erase(instance_->machine->context);
  if (chosen_instance == instance_.get()) chosen_instance = nullptr;
}

}  // namespace ptxrun::sim
