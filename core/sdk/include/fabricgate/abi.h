/* The plugin ABI. This header stands alone, and its tables only ever grow at the end. */
#ifndef FABRICGATE_ABI_H
#define FABRICGATE_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises only when a plugin needs something of the host that older hosts lack. A host loads every version up to its
 * own. */
#define FABRICGATE_ABI_VERSION 1

/* What the host lends to a call. It is valid until the call returns. */
typedef struct fabricgate_host {
  uint32_t size; /* sizeof(fabricgate_host) as the host was built */
  void* context;
  /* Appends to the reply. The host copies the bytes, so no allocation crosses the boundary. */
  void (*write)(void* context, const char* bytes, size_t length);
  /* Adds a line to the host's debug log. */
  void (*log)(void* context, const char* bytes, size_t length);
  /* In `audit`, lends the text of the request's input of that index, as UTF-8 with LF line ends. It is valid until the
   * next such call. NULL if it cannot be read, which the host reports itself. */
  const char* (*read_input)(void* context, size_t index, size_t* length);
} fabricgate_host;

/* Takes a JSON request, which is also NUL-terminated. Writes a JSON reply and returns 0, or writes a reason in plain
 * text and returns anything else. Readers on both sides pass over fields that they do not know. */
typedef int (*fabricgate_call)(const char* request, size_t length, const fabricgate_host* host);

typedef struct fabricgate_plugin {
  uint32_t size;            /* sizeof(fabricgate_plugin) as the plugin was built */
  uint32_t abi_version;     /* FABRICGATE_ABI_VERSION as the plugin was built */
  fabricgate_call describe; /* {} -> Description */
  fabricgate_call detect;   /* DetectRequest -> Detection; NULL: never found by itself, and taken on trust if named */
  fabricgate_call workload; /* WorkloadRequest -> Workload; NULL: the description says it all */
  fabricgate_call assess;   /* Evidence -> Assessment; NULL: banners and carriers decide */
  fabricgate_call examine;  /* ExamineRequest -> Examination; NULL: it has no checks of its own */
  fabricgate_call audit;    /* AuditRequest -> Audit; NULL: it reads no switch configuration */
  fabricgate_call command;  /* CommandRequest -> BenchmarkCommand; needed if the description has a `benchmark` */
  fabricgate_call read_output; /* OutputRequest -> BenchmarkOutput; likewise */
  fabricgate_call samples;     /* {} -> Samples; NULL: `plugins check` has none to try */
} fabricgate_plugin;

/* The one symbol that a plugin exports. */
__attribute__((visibility("default"))) const fabricgate_plugin* fabricgate_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
