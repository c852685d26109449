#include "run/module_variables.h"

namespace ptxrun::run {

ModuleVariables::ModuleVariables(const cuda::Context& context, const plan::Plan& plan, const Modules& modules,
                                 CUstream stream)
    : context_(context), stream_(stream) {
  for (size_t index = 0; index < plan.modules.size(); ++index) {
    for (const ptx::Variable& variable : plan.modules[index].ptx.variables) {
      if (variable.space != ptx::Space::global || variable.is_extern || variable.type.kind == ptx::Type::Kind::opaque)
        continue;
      const std::string name(variable.name);
      Saved saved;
      const CUresult found =
          context->ModuleGetGlobal(&saved.variable, &saved.bytes, modules.loaded()[index].handle.get(), name.c_str());
      // The compiler drops a variable that nothing uses.
      if (found == CUDA_ERROR_NOT_FOUND) continue;
      context.check(found, "finding the variable '{}'", name);
      saved.copy = context.allocate(saved.bytes, "a copy of a module's variable");
      context.check(context->MemcpyDtoDAsync(saved.copy.get(), saved.variable, saved.bytes, stream), "saving '{}'",
                    name);
      saved_.push_back(std::move(saved));
    }
  }
}

void ModuleVariables::restore() const {
  for (const Saved& saved : saved_) {
    context_.check(context_->MemcpyDtoDAsync(saved.variable, saved.copy.get(), saved.bytes, stream_),
                   "restoring a module's variable");
  }
}

}  // namespace ptxrun::run
