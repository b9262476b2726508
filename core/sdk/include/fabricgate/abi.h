/* The plugin ABI. This header stands alone, and its tables only ever grow at the end. */
#ifndef FABRICGATE_ABI_H
#define FABRICGATE_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The "host" is the program that loads the plugin. This version is raised only when plugins need something that older
 * hosts lack. A host loads every version up to its own. */
#define FABRICGATE_ABI_VERSION 1

/* The host's callbacks for one call. They are valid until the call returns. */
typedef struct fabricgate_host {
  uint32_t size; /* sizeof(fabricgate_host) as the host was built */
  void* context;
  /* Appends to the reply. The host copies the bytes, so no allocation crosses the boundary. */
  void (*write)(void* context, const char* bytes, size_t length);
  /* Adds a line to the host's debug log. */
  void (*log)(void* context, const char* bytes, size_t length);
  /* For `audit`: returns the text of the request's input at that index, as UTF-8 with LF line ends. The text is valid
   * until the next call. Returns NULL if the input cannot be read; the host reports that itself. */
  const char* (*read_input)(void* context, size_t index, size_t* length);
} fabricgate_host;

/* Takes a JSON request, which is also NUL-terminated. Writes a JSON reply and returns 0, or writes a reason in plain
 * text and returns anything else. Both sides ignore fields that they do not know. */
typedef int (*fabricgate_call)(const char* request, size_t length, const fabricgate_host* host);

typedef struct fabricgate_plugin {
  uint32_t size;                 /* sizeof(fabricgate_plugin) as the plugin was built */
  uint32_t abi_version;          /* FABRICGATE_ABI_VERSION as the plugin was built */
  fabricgate_call describe;      /* {} -> Description */
  fabricgate_call detect;        /* DetectRequest -> Detection; NULL: the fabric is used only if the user names it */
  fabricgate_call workload;      /* WorkloadRequest -> Workload; NULL: only the description's env is set */
  fabricgate_call assess;        /* Evidence -> Assessment; NULL: banners and carriers decide */
  fabricgate_call examine;       /* ExamineRequest -> Examination; NULL: no plugin-specific checks are run */
  fabricgate_call audit;         /* AuditRequest -> Audit; NULL: the plugin reads no switch configuration */
  fabricgate_call command;       /* CommandRequest -> BenchmarkCommand; needed if the description has a `benchmark` */
  fabricgate_call read_output;   /* OutputRequest -> BenchmarkOutput; needed for a `benchmark` too */
  fabricgate_call samples;       /* {} -> Samples; NULL: `plugins check` tests no samples */
  fabricgate_call pod_additions; /* PodRequest -> PodAdditions; NULL: pods get only the description's resources */
} fabricgate_plugin;

/* The one symbol that a plugin exports. */
__attribute__((visibility("default"))) const fabricgate_plugin* fabricgate_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
