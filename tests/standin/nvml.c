/* Stand-in for libnvidia-ml.so.1. Like the real one, it lists whole cards, also under MIG. */
#include "cards.h"

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, MIG_SLOTS = 7 };
enum { BARE_METAL = 0, VIRTUAL_GPU = 2 };

int nvmlInit_v2(void) { return fault("STANDIN_NVML_FAULT"); }
int nvmlInitWithFlags(unsigned flags) { return OK; }
int nvmlShutdown(void) { return OK; }
const char *nvmlErrorString(int e) { return "Not Supported"; }
int nvmlSystemGetDriverVersion(char *s, unsigned n) { snprintf(s, n, "%s", setting("STANDIN_DRIVER")); return OK; }
int nvmlSystemGetCudaDriverVersion(int *v) { *v = cuda_version(); return OK; }
int nvmlSystemGetCudaDriverVersion_v2(int *v) { return nvmlSystemGetCudaDriverVersion(v); }
int nvmlDeviceGetCount_v2(unsigned *n) { *n = count; return OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned d, Gpu **g) {
  if (d >= (unsigned)count) return INVALID_ARGUMENT;
  *g = &gpus[d];
  return OK;
}
int nvmlDeviceGetHandleByPciBusId_v2(const char *id, Gpu **g) { return NOT_SUPPORTED; }
int nvmlDeviceGetName(Gpu *g, char *s, unsigned n) { snprintf(s, n, "%s", g->name); return OK; }
int nvmlDeviceGetUUID(Gpu *g, char *s, unsigned n) {
  snprintf(s, n, "GPU-00000000-0000-0000-0000-%012d", (int)(g - gpus));
  return OK;
}
int nvmlDeviceGetCudaComputeCapability(Gpu *g, int *major, int *minor) { *major = g->major, *minor = g->minor; return OK; }
int nvmlDeviceGetMemoryInfo(Gpu *g, unsigned long long *m) {
  m[0] = g->bytes, m[1] = usable_bytes(g), m[2] = m[0] - m[1];
  return OK;
}
int nvmlDeviceGetVirtualizationMode(Gpu *g, unsigned *mode) {
  *mode = *setting("STANDIN_NO_VMM") ? VIRTUAL_GPU : BARE_METAL;
  return OK;
}
int nvmlDeviceGetMigMode(Gpu *g, unsigned *now, unsigned *pending) {
  *now = *pending = 1;
  return uses_mig() ? OK : NOT_SUPPORTED;
}
int nvmlDeviceGetMaxMigDeviceCount(Gpu *g, unsigned *n) { *n = uses_mig() ? MIG_SLOTS : 0; return OK; }
int nvmlDeviceGetMigDeviceHandleByIndex(Gpu *g, unsigned slot, Gpu **instance) {
  *instance = g;
  return slot < (unsigned)mig_instances() ? OK : NOT_FOUND;
}
