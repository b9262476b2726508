/* Newer compilers and C++ libraries use symbols that older glibcs lack. This file defines those symbols inside the
 * agent, so that an agent built on a new system still starts on an old one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <sys/random.h>

/* Added in glibc 2.32. False is always safe: the C++ library then counts references atomically. */
char __libc_single_threaded = 0;

#if __GLIBC_PREREQ(2, 35)
struct search {
  uintptr_t address;
  struct dl_find_object* result;
};

static int search_object(struct dl_phdr_info* object, size_t size, void* data) {
  (void)size;
  const struct search* search = data;
  int holds_address = 0;
  uintptr_t unwind_table = 0;
  for (int index = 0; index < object->dlpi_phnum; ++index) {
    const ElfW(Phdr)* segment = &object->dlpi_phdr[index];
    const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) holds_address = 1;
    if (segment->p_type == PT_GNU_EH_FRAME) unwind_table = start;
  }
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers */
  if (holds_address) *search->result = (struct dl_find_object){.dlfo_eh_frame = (void*)unwind_table};
  return holds_address;
}

/* The only caller is libgcc's unwinder, which reads only dlfo_eh_frame on x86-64 and AArch64. */
int _dl_find_object(void* address, struct dl_find_object* result) {
  struct search search = {(uintptr_t)address, result};
  return dl_iterate_phdr(search_object, &search) ? 0 : -1;
}
#endif

long plain_strtol(const char* text, char** end, int base) __asm__("strtol");
unsigned long plain_strtoul(const char* text, char** end, int base) __asm__("strtoul");

/* The C23 versions differ from the plain ones only in accepting a 0b prefix. On x86-64 and AArch64, long has 64 bits.
 */
long __isoc23_strtol(const char* text, char** end, int base) {
  return plain_strtol(text, end, base);
}
long long __isoc23_strtoll(const char* text, char** end, int base) {
  return plain_strtol(text, end, base);
}
unsigned long __isoc23_strtoul(const char* text, char** end, int base) {
  return plain_strtoul(text, end, base);
}
unsigned long long __isoc23_strtoull(const char* text, char** end, int base) {
  return plain_strtoul(text, end, base);
}

uint32_t arc4random(void) {
  uint32_t value = 0;
  if (getrandom(&value, sizeof(value), 0) != sizeof(value)) __builtin_trap();
  return value;
}
