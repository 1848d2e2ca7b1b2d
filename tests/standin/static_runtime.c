/* Up to 2.0, TensorFlow holds its own copy of the CUDA runtime, which no preload replaces.
 * As the library is loaded, each entry of that copy is turned into a jump to the stand-in's.
 * entries.h lists them, from the library's symbol table. Only memory is changed, never the file. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

static const struct { const char *name; uintptr_t offset; } entries[] = {
#include "entries.h"
};

static void redirect(unsigned char *entry, void *target) {
  unsigned char jump[14] = {0xff, 0x25}; /* jmp *0(%rip), and then the address */
  memcpy(jump + 6, &target, sizeof target);
  mprotect((void *)((uintptr_t)entry & ~4095UL), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
  memcpy(entry, jump, sizeof jump);
}

/* Every library calls this profiling hook, if it exists, before its constructors register kernels. */
void __gmon_start__(void) {
  Dl_info caller;
  if (!dladdr(__builtin_return_address(0), &caller) || !strstr(caller.dli_fname, "/_pywrap_tensorflow_internal.so")) return;
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
    void *target = dlsym(RTLD_DEFAULT, entries[i].name);
    if (target) redirect((unsigned char *)caller.dli_fbase + entries[i].offset, target);
  }
}
