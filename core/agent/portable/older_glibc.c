/* Newer compilers and C++ libraries call functions that glibc gained after 2.35. Defined here, they bind inside the
 * agent, which then still starts in older images wherever it was built. */
#include <stdint.h>
#include <sys/random.h>

long plain_strtol(const char* text, char** end, int base) __asm__("strtol");
unsigned long plain_strtoul(const char* text, char** end, int base) __asm__("strtoul");

/* They differ from the plain ones only in reading a 0b prefix. Both targets have a 64-bit long. */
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
