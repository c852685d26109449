// A driver library with one flaw, which the variable FAKE_CUDA names. It gets as far as loading a module.
#include <cuda.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

bool has_flaw(std::string_view flaw) {
  const char* chosen = std::getenv("FAKE_CUDA");
  return chosen != nullptr && flaw == chosen;
}

CUresult succeed() { return CUDA_SUCCESS; }

CUresult get_version(int* version) {
  *version = 12000;
  return CUDA_SUCCESS;
}

CUresult get_error_text(CUresult /*error*/, const char** text) {
  *text = "a fake error";
  return CUDA_SUCCESS;
}

CUresult get_count(int* count) {
  *count = has_flaw("no_devices_counted") ? 0 : 1;
  return CUDA_SUCCESS;
}

CUresult get_name(char* name, int length, CUdevice /*device*/) {
  std::strncpy(name, "Fake GPU", static_cast<size_t>(length));
  return CUDA_SUCCESS;
}

CUresult get_attribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  *value = 1024;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = 9;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = 0;
  return CUDA_SUCCESS;
}

CUresult load_module() {
  if (has_flaw("compiler_crash")) {
    // A sanitizer's handler would turn the signal into an exit code.
    std::signal(SIGSEGV, SIG_DFL);
    std::raise(SIGSEGV);
  }
  return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
}

void* function_named(std::string_view name) {
  if (name == "cuStreamWaitValue32" && has_flaw("too_old")) return nullptr;
  if (name == "cuDriverGetVersion") return reinterpret_cast<void*>(get_version);
  if (name.starts_with("cuGetError")) return reinterpret_cast<void*>(get_error_text);
  if (name == "cuDeviceGetCount") return reinterpret_cast<void*>(get_count);
  if (name == "cuDeviceGetName") return reinterpret_cast<void*>(get_name);
  if (name == "cuDeviceGetAttribute") return reinterpret_cast<void*>(get_attribute);
  if (name == "cuModuleLoadDataEx") return reinterpret_cast<void*>(load_module);
  return reinterpret_cast<void*>(succeed);
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  if (has_flaw("stub")) return CUDA_ERROR_STUB_LIBRARY;
  if (has_flaw("no_device")) return CUDA_ERROR_NO_DEVICE;
  return has_flaw("mismatch") ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char* symbol, void** pfn, int /*version*/, cuuint64_t /*flags*/,
                             CUdriverProcAddressQueryResult* /*status*/) {
  *pfn = function_named(symbol);
  return CUDA_SUCCESS;
}
