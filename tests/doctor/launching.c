/* A libcuda that plays the one kernel that doctor launches, to check how it is called. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int current, synchronised;
int cuInit(unsigned flags) { return flags; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &current; return 0; }
int cuDevicePrimaryCtxRelease(int device) { current = 0; return 0; }
int cuCtxSetCurrent(void *context) { current = context == &current; return 0; }
int cuCtxSynchronize(void) { synchronised = 1; return 0; }
int cuModuleLoadDataEx(void **module, char *ptx, unsigned n, void *o, void *v) { *module = ptx; return current ? 0 : 201; }
int cuModuleGetFunction(void **kernel, char *module, char *name) { return (*kernel = strstr(module, name)) ? 0 : 500; }
int cuMemAlloc_v2(uint64_t *address, size_t size) { *address = (uint64_t)calloc(1, size); return 0; }
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size) { if (synchronised) memcpy(to, (void *)from, size); return 0; }
int cuLaunchKernel(void *kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, void **arguments, void **extra) {
  if (!kernel || gx * gy * gz * bx * by * bz != 1 || shared || stream || extra) return 1;
  **(uint32_t **)arguments[0] = getenv("WRONG") ? 7 : *(uint32_t *)arguments[1];
  return 0;
}
