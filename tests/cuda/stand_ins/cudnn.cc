// A stand-in for what convolutions ask of cuDNN. It offers one engine, which needs no workspace.

#include <cstdint>

namespace {

// From cudnn_graph.h.
constexpr int kHeuristicMode = 200;
constexpr int kHeuristicResults = 202;
constexpr int kSharedMemoryUsed = 304;
constexpr int kWorkspaceSize = 402;
constexpr int kSlowHeuristic = 1;  // What ONNX Runtime's exhaustive search asks for.

}  // namespace

extern "C" {

uint64_t pretend_gpu_convolution_plans;
uint64_t pretend_gpu_exhaustive_searches;

int cudnnBackendSetAttribute(void*, int attribute, int, int64_t, const void* values) {
    if (attribute == kHeuristicMode) {
        ++pretend_gpu_convolution_plans;
        pretend_gpu_exhaustive_searches += *static_cast<const int*>(values) == kSlowHeuristic;
    }
    return 0;
}

int cudnnBackendGetAttribute(void*, int attribute, int, int64_t, int64_t* count, void* values) {
    if (count) *count = attribute == kHeuristicResults;
    if (attribute == kSharedMemoryUsed) *static_cast<int32_t*>(values) = 0;
    if (attribute == kWorkspaceSize) *static_cast<int64_t*>(values) = 0;
    return 0;
}

}  // extern "C"
