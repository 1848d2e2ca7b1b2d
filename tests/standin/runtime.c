/* Stand-in for libcudart. RUNTIME is the real one's version. */
#include <stdlib.h>

#include "modules.h"

enum { INVALID_DEVICE_FUNCTION = RUNTIME < 10010 ? 8 : 98, NO_KERNEL_IMAGE = RUNTIME < 10010 ? 48 : 209 };
enum { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76, POINTER_MEMORY_TYPE = 2, MOST_KERNELS = 400000 };

int cuInit(unsigned), cuDeviceGetCount(int *), cuDeviceGetAttribute(int *, int, int), cuDeviceGetName(char *, int, int);
int cuDeviceTotalMem_v2(size_t *, int), cuDriverGetVersion(int *), cuPointerGetAttribute(void *, int, void *);
static __thread int device, last_error;

static int attribute(int which, int d) { int v; cuDeviceGetAttribute(&v, which, d); return v; }
int cudaSetDevice(int d) { device = d; return 0; }
int cudaGetDevice(int *d) { *d = device; return 0; }
int cudaGetDeviceCount(int *n) { cuInit(0); return cuDeviceGetCount(n); }
int cudaDeviceGetAttribute(int *v, int which, int d) { return cuDeviceGetAttribute(v, which, d); }
int cudaRuntimeGetVersion(int *v) { *v = RUNTIME; return 0; }
int cudaDriverGetVersion(int *v) { return cuDriverGetVersion(v); }
int cudaPeekAtLastError(void) { return last_error; }
int cudaGetLastError(void) { int error = last_error; last_error = 0; return error; }
const char *cudaGetErrorString(int e) {
  return e == NO_KERNEL_IMAGE ? "no kernel image is available for execution on the device" : "the stand-in refused";
}
const char *cudaGetErrorName(int e) { return "cudaErrorStandIn"; }
#define COPY(name) int name(void *to, void *from, size_t n) { memmove(to, from, n); return 0; }
COPY(cudaMemcpy) COPY(cudaMemcpyAsync)
int cudaMemsetAsync(void *to, int value, size_t n) { memset(to, value, n); return 0; }
int cudaPointerGetAttributes(int *fields, void *p) {
  cuPointerGetAttribute(&fields[0], POINTER_MEMORY_TYPE, p);
  fields[1] = RUNTIME < 11000 ? fields[0] : device;
  return 0;
}
int cudaMalloc(void **p, size_t n) { *p = calloc(n, 1); return 0; }

/* The start of cudaDeviceProp, which CUDA 10 to 12 have in common. */
typedef struct {
  char name[256], identifiers[28];
  size_t memory, shared_memory;
  int registers, warp_size;
  size_t pitch;
  int block_threads, block[3], grid[3], clock;
  size_t constant_memory;
  int major, minor;
  size_t alignments[2];
  int overlap, multiprocessors, limits[44];
  size_t surface_alignment;
  int features[12], multiprocessor_threads;
} Properties;

int cudaGetDeviceProperties(Properties *p, int d) {
  memset(p, 0, sizeof *p);
  cuDeviceGetName(p->name, sizeof p->name, d);
  cuDeviceTotalMem_v2(&p->memory, d);
  p->major = attribute(MAJOR, d), p->minor = attribute(MINOR, d), p->multiprocessors = attribute(MULTIPROCESSORS, d);
  p->warp_size = 32, p->shared_memory = 49152, p->block_threads = p->multiprocessor_threads = 1024;
  for (int i = 0; i < 3; i++) p->grid[i] = 65535, p->block[i] = 1024;
  return 0;
}
int cudaGetDeviceProperties_v2(Properties *p, int d) { return cudaGetDeviceProperties(p, d); }

typedef struct { size_t sizes[3]; int block_threads, registers, ptx_version, binary_version; } KernelAttributes;
int cudaFuncGetAttributes(KernelAttributes *a) {
  *a = (KernelAttributes){.block_threads = 1024, .ptx_version = attribute(MAJOR, device) * 10};
  return 0;
}
int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *n) { *n = 1; return 0; }
int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *n) { *n = 1; return 0; }

/* Each library registers its kernels as it is loaded, and later launches them by a stub's address. */
typedef struct { const void *stub; const unsigned char *fatbin; const char *name; } Kernel;
static Kernel kernels[MOST_KERNELS], launched[MOST_KERNELS];
static int kernel_count, launched_count;

void *__cudaRegisterFatBinary(void *wrapper) { return wrapper; }
void __cudaRegisterFunction(const unsigned char **wrapper, const void *stub, char *unused, const char *name) {
  kernels[kernel_count++] = (Kernel){stub, wrapper[1], name};
}

static Kernel *find(Kernel *among, int n, const void *stub) {
  while (n--) if (among[n].stub == stub) return &among[n];
  return NULL;
}
typedef struct { unsigned x, y, z; } Size;
int cudaLaunchKernel(const void *stub, Size grid, Size block, char ***arguments) {
  Kernel *kernel = find(launched, launched_count, stub);
  if (!kernel) {
    if (!(kernel = find(kernels, kernel_count, stub))) return last_error = INVALID_DEVICE_FUNCTION;
    if (!accepts(kernel->fatbin, attribute(MAJOR, device) * 10 + attribute(MINOR, device))) return last_error = NO_KERNEL_IMAGE;
    launched[__sync_fetch_and_add(&launched_count, 1)] = *kernel;
  }
  /* The one result that is made up: TensorFlow 2.0 asserts "not initialised" for each new variable. */
  if (strstr(kernel->name, "scalar_boolean_not_op")) *arguments[0][0] = 1;
  return 0;
}
