/* The cards that the stand-in describes. Everything is set through the environment:
 *
 * STANDIN_GPUS    name|major.minor|MiB, or name|major.minor|MiB|multiprocessors; several joined by ';'
 * STANDIN_DRIVER  driver version, such as 550.54.14
 * STANDIN_CUDA    newest CUDA that the driver supports, such as 12.4
 * STANDIN_RESERVED  MiB of each card that the driver keeps for itself
 * STANDIN_MIG     turns MIG on, with this many instances on each card
 * STANDIN_NO_VMM  makes the cards virtual GPUs without virtual memory management
 * STANDIN_NVML_FAULT, STANDIN_CUDA_FAULT  how each library starts: hang, crash, or a status
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char name[96]; int major, minor, multiprocessors; unsigned long long bytes; } Gpu;
enum { OK = 0, MOST_GPUS = 16 };
static Gpu gpus[MOST_GPUS];
static int count;

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

__attribute__((constructor)) static void read_gpus(void) {
  for (const char *p = setting("STANDIN_GPUS"); p && count < MOST_GPUS; p = strchr(p, ';')) {
    Gpu *g = &gpus[count];
    if (*p == ';') p++;
    g->multiprocessors = 68;
    if (sscanf(p, "%95[^|]|%d.%d|%llu|%d", g->name, &g->major, &g->minor, &g->bytes, &g->multiprocessors) < 4) break;
    g->bytes <<= 20;
    count++;
  }
}

static int cuda_version(void) {
  int major = 0, minor = 0;
  sscanf(setting("STANDIN_CUDA"), "%d.%d", &major, &minor);
  return major * 1000 + minor * 10;
}

static int fault(const char *name) {
  while (!strcmp(setting(name), "hang")) {}
  if (!strcmp(setting(name), "crash")) abort();
  return atoi(setting(name));
}

static unsigned long long usable_bytes(const Gpu *g) { return g->bytes - (atoll(setting("STANDIN_RESERVED")) << 20); }
static int uses_mig(void) { return *setting("STANDIN_MIG"); }
static int mig_instances(void) { return atoi(setting("STANDIN_MIG")); }
