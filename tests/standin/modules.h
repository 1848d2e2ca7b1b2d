/* Whether a card could use a module. PTX is not compiled: only its target is looked at. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { FATBIN = 0xba55ed50, PTX_ENTRY = 1, HEAD = 4096 };
enum { NO_CODE, MACHINE_CODE, PTX };
#define FIELD(type, at) (*(const type *)(at))

/* The start of an entry's text. NVIDIA's tools compress it as one LZ4 block. */
static void read_head(const unsigned char *entry, char *head) {
  const unsigned char *in = entry + FIELD(uint32_t, entry + 4);
  size_t packed = FIELD(uint32_t, entry + 16), size = FIELD(uint64_t, entry + 8), n = 0;
  const unsigned char *end = in + packed;
  if (!packed) memcpy(head, in, size < HEAD ? size : HEAD);
  while (in < end && n < HEAD) {
    size_t literals = *in >> 4, repeated = *in++ & 15;
    if (literals == 15) do literals += *in; while (*in++ == 255);
    for (; literals && in < end && n < HEAD; literals--) head[n++] = *in++;
    if (in + 2 > end || n == HEAD) break;
    size_t back = in[0] | in[1] << 8;
    in += 2;
    if (repeated == 15) do repeated += *in; while (*in++ == 255);
    if (!back || back > n) break;
    for (repeated += 4; repeated && n < HEAD; repeated--, n++) head[n] = head[n - back];
  }
}

/* PTX for a target such as sm_90a compiles for that capability alone. */
static int ptx_suits(const char *text, int card) {
  const char *line = strstr(text, ".target sm_");
  int target = 0;
  char suffix = 0;
  if (line) sscanf(line, ".target sm_%d%c", &target, &suffix);
  return suffix == 'a' ? target == card : target <= card;
}

static int logged(const char *kind, int accepted) {
  fprintf(stderr, "standin: module with %s\n", accepted ? kind : "nothing for the card");
  return accepted;
}

static int is_cubin(const void *image) { return !memcmp(image, "\177ELF", 4); }
static int is_fatbin(const void *image) { return FIELD(uint32_t, image) == FATBIN; }
static int code_suits(int target, int card) { return target / 10 == card / 10 && target <= card; }

/* It is among the ELF flags, and moved by one byte with version 8 of the ABI. */
static int cubin_target(const unsigned char *image) { return image[image[8] < 8 ? 48 : 49]; }

/* What the card would run of it. */
static int accepts(const unsigned char *image, int card) {
  if (is_cubin(image)) return logged("cubin", code_suits(cubin_target(image), card) * MACHINE_CODE);
  if (!is_fatbin(image)) return logged("only ptx", ptx_suits((const char *)image, card) * PTX);
  const unsigned char *entry = image + FIELD(uint16_t, image + 6);
  const unsigned char *end = entry + FIELD(uint64_t, image + 8);
  int has_code = 0, has_ptx = 0;
  for (; entry < end; entry += FIELD(uint32_t, entry + 4) + FIELD(uint64_t, entry + 8)) {
    int target = FIELD(uint32_t, entry + 28);
    char head[HEAD + 1] = {0};
    if (target > card) continue;
    if (FIELD(uint16_t, entry) != PTX_ENTRY) {
      has_code |= code_suits(target, card);
      continue;
    }
    read_head(entry, head);
    has_ptx |= ptx_suits(head, card);
  }
  return has_code ? logged("machine code", MACHINE_CODE) : logged("only ptx", has_ptx * PTX);
}
