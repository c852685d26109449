#include "cuda/counters.h"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "base/log.h"
#include "cuda/cupti.h"

// Calls a function of CUPTI with its struct of parameters, and gives that back with the answers in it.
#define PTXRUN_CUPTI_CALL(function, Params, ...) \
  call(#function, Params{.structSize = Params##_STRUCT_SIZE, __VA_ARGS__})

namespace ptxrun::cuda {

struct Counters::Session {
  Session(const Context& context, std::vector<std::string> metrics)
      : library(library_for(context.device().driver_version())), names(std::move(metrics)) {
    for (const std::string& name : names) pointers.push_back(name.c_str());
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() {
    try {
      if (profiler != nullptr)
        PTXRUN_CUPTI_CALL(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
                          .pRangeProfilerObject = profiler);
      if (host != nullptr)
        PTXRUN_CUPTI_CALL(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host);
    } catch (const Error& error) {
      log_detail(error.what());
    }
  }

  // Never unloaded, since the driver goes on calling it.
  static const SharedLibrary& library_for(int driver_version) {
    static const auto* const library = new SharedLibrary(open_cupti(driver_version));
    return *library;
  }

  template <typename Params>
  Params call(const char* name, Params params) const {
    auto* const function = reinterpret_cast<CUptiResult (*)(Params*)>(library.symbol(name));
    if (function == nullptr) throw Error(Status::error, "this CUPTI is older than CUDA 12.6");
    const CUptiResult result = function(&params);
    if (result == CUPTI_SUCCESS) return params;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
      throw Error(Status::error, "the driver lets only administrators read them");
    if (result == CUPTI_ERROR_HARDWARE_BUSY) throw Error(Status::error, "another program is using them");
    const char* reason = "an unknown error";
    reinterpret_cast<decltype(&cuptiGetResultString)>(library.symbol("cuptiGetResultString"))(result, &reason);
    throw Error(Status::error, fmt::format("{} gave {}", name, reason));
  }

  void start(const Context& context) {
    PTXRUN_CUPTI_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    const char* chip = PTXRUN_CUPTI_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                                         .deviceIndex = static_cast<size_t>(context.device().ordinal()))
                           .pChipName;
    std::vector<uint8_t> available(PTXRUN_CUPTI_CALL(cuptiProfilerGetCounterAvailability,
                                                     CUpti_Profiler_GetCounterAvailability_Params,
                                                     .ctx = context.handle())
                                       .counterAvailabilityImageSize);
    PTXRUN_CUPTI_CALL(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params,
                      .ctx = context.handle(), .counterAvailabilityImageSize = available.size(),
                      .pCounterAvailabilityImage = available.data());
    host = PTXRUN_CUPTI_CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                             .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip,
                             .pCounterAvailabilityImage = available.data())
               .pHostObject;
    PTXRUN_CUPTI_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                      .pHostObject = host, .ppMetricNames = pointers.data(), .numMetrics = pointers.size());
    config.resize(PTXRUN_CUPTI_CALL(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params,
                                    .pHostObject = host)
                      .configImageSize);
    PTXRUN_CUPTI_CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host,
                      .configImageSize = config.size(), .pConfigImage = config.data());
    profiler = PTXRUN_CUPTI_CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context.handle())
                   .pRangeProfilerObject;
    data.resize(PTXRUN_CUPTI_CALL(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
                                  .pRangeProfilerObject = profiler, .pMetricNames = pointers.data(),
                                  .numMetrics = pointers.size(), .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1)
                    .counterDataSize);
  }

  std::vector<double> read(const std::function<void()>& launch) {
    PTXRUN_CUPTI_CALL(cuptiRangeProfilerCounterDataImageInitialize,
                      CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler,
                      .counterDataSize = data.size(), .pCounterData = data.data());
    PTXRUN_CUPTI_CALL(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
                      .pRangeProfilerObject = profiler, .configSize = config.size(), .pConfig = config.data(),
                      .counterDataImageSize = data.size(), .pCounterDataImage = data.data(), .range = CUPTI_AutoRange,
                      .replayMode = CUPTI_KernelReplay, .maxRangesPerPass = 1, .numNestingLevels = 1,
                      .minNestingLevel = 1, .targetNestingLevel = 1);
    PTXRUN_CUPTI_CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler);
    launch();
    PTXRUN_CUPTI_CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler);
    PTXRUN_CUPTI_CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                      .pRangeProfilerObject = profiler);
    std::vector<double> values(names.size());
    PTXRUN_CUPTI_CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                      .pHostObject = host, .pCounterDataImage = data.data(), .counterDataImageSize = data.size(),
                      .ppMetricNames = pointers.data(), .numMetrics = pointers.size(), .pMetricValues = values.data());
    return values;
  }

  const SharedLibrary& library;
  std::vector<std::string> names;
  std::vector<const char*> pointers;
  CUpti_Profiler_Host_Object* host = nullptr;
  CUpti_RangeProfiler_Object* profiler = nullptr;
  std::vector<uint8_t> config;
  std::vector<uint8_t> data;
};

Counters::Counters(const Context& context, std::vector<std::string> metrics)
    : session_(std::make_unique<Session>(context, std::move(metrics))) {
  session_->start(context);
}

Counters::~Counters() = default;

std::vector<double> Counters::read(const std::function<void()>& launch) { return session_->read(launch); }

}  // namespace ptxrun::cuda
