/* Stand-in for cuDNN: it offers one way to do anything, which does nothing. VERSION is the real one's. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HANDLE(name) int name(void **handle) { *handle = calloc(1, sizeof(int)); return 0; }
HANDLE(cudnnCreate) HANDLE(cudnnCreateTensorDescriptor) HANDLE(cudnnCreateFilterDescriptor)
HANDLE(cudnnCreateConvolutionDescriptor) HANDLE(cudnnCreatePoolingDescriptor) HANDLE(cudnnCreateActivationDescriptor)

size_t cudnnGetVersion(void) { return VERSION; }
size_t cudnnGetCudartVersion(void) { return RUNTIME; }
int cudnnGetProperty(int part, int *v) {
  int major = VERSION >= 90000 ? 10000 : 1000;
  *v = part == 0 ? VERSION / major : part == 1 ? VERSION % major / 100 : VERSION % 100;
  return 0;
}
const char *cudnnGetErrorString(int e) { return "the stand-in refused"; }
void cudnnGetLastErrorString(char *text, size_t n) { if (n) *text = 0; }

/* Convolutions by algorithm, as up to cuDNN 7 */

int cudnnSetConvolutionMathType(int *convolution, int math) { *convolution = math; return 0; }
int cudnnGetConvolutionMathType(int *convolution, int *math) { *math = *convolution; return 0; }
#define DESCRIPTORS void *handle, void *a, void *b, void *c, void *d
typedef struct { int algorithm, status; float ms; size_t memory; int determinism, math, reserved[3]; } Performance;
#define CONVOLUTION(kind) \
  int cudnnGetConvolution##kind##WorkspaceSize(DESCRIPTORS, int algorithm, size_t *n) { *n = 0; return 0; } \
  int cudnnGetConvolution##kind##Algorithm(DESCRIPTORS, int preference, size_t limit, int *algorithm) { *algorithm = 0; return 0; } \
  int cudnnGetConvolution##kind##Algorithm_v7(DESCRIPTORS, int most, int *n, Performance *found) { \
    *n = 1, *found = (Performance){.ms = 1}; \
    return 0; \
  }
CONVOLUTION(Forward) CONVOLUTION(BackwardData) CONVOLUTION(BackwardFilter)

/* Convolutions as graphs, from cuDNN 8 */

enum { HEURISTIC_RESULTS = 202, CONFIGURED_ENGINE = 300, PLANNED_CONFIGURATION = 401, ENGINE_COUNT = 802, INTEGER = 3 };
int cudnnBackendCreateDescriptor(int kind, void **descriptor) { *descriptor = malloc(1); return 0; }
int cudnnBackendGetAttribute(void *descriptor, int attribute, int type, int64_t most, int64_t *n, int64_t *values) {
  int is_descriptor = attribute == HEURISTIC_RESULTS || attribute == CONFIGURED_ENGINE || attribute == PLANNED_CONFIGURATION;
  if (n) *n = type == INTEGER || is_descriptor;
  if (type == INTEGER && most && values) *values = attribute == ENGINE_COUNT;
  return 0;
}
