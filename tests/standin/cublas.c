/* Stand-in for cuBLAS and cuBLASLt. STANDIN_CUBLAS_FAULT is the status with which they start. */
#include <stdlib.h>

#define START(name) int name(void **handle) { \
  *handle = malloc(1); \
  return getenv("STANDIN_CUBLAS_FAULT") ? atoi(getenv("STANDIN_CUBLAS_FAULT")) : 0; }
START(cublasCreate_v2) START(cublasLtCreate)
#define HANDLE(name) int name(void **handle) { *handle = malloc(1); return 0; }
HANDLE(cublasLtMatmulDescCreate) HANDLE(cublasLtMatrixLayoutCreate) HANDLE(cublasLtMatmulPreferenceCreate)

#define ZERO(name) int name(void *handle, int *v) { *v = 0; return 0; }
ZERO(cublasGetPointerMode_v2) ZERO(cublasGetMathMode)
int cublasGetVersion_v2(void *handle, int *v) { *v = RUNTIME * 10; return 0; }

typedef struct { unsigned long long algorithm[8]; size_t workspace; int status; float waves; int reserved[4]; } Heuristic;
int cublasLtMatmulAlgoGetHeuristic(void *handle, void *product, void *a, void *b, void *c, void *d, void *preference,
                                   int most, Heuristic *found, int *n) {
  *n = 1, *found = (Heuristic){.waves = 1};
  return 0;
}
