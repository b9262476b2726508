/* A plugin whose calls are scripted by variables such as MOCK_detect. Each holds the reply, or the name of a fault. */
#define _POSIX_C_SOURCE 200809L

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabricgate/abi.h"

static int is(const char* script, const char* fault) {
  return script != NULL && strcmp(script, fault) == 0;
}

static void misbehave(const char* script) {
  if (is(script, "crash")) raise(SIGKILL); /* SIGKILL leaves no core file */
  if (is(script, "exit")) _exit(0);
  while (is(script, "hang")) pause();
  if (getenv("MOCK_CHATTY") != NULL) (void)puts("{\"last\": true} and other chatter");
}

static int perform(const char* script, const fabricgate_host* host) {
  static int calls = 0;
  char counted[64];
  misbehave(script);
  if (is(script, "count")) {
    (void)snprintf(counted, sizeof(counted), "{\"found\": false, \"reason\": \"call %d\"}", ++calls);
    script = counted;
  }
  host->write(host->context, script, strlen(script));
  return is(script, "refuse");
}

/* If the request contains the text in MOCK_call_IF, the reply is MOCK_call_THEN. */
#define SCRIPTED(call)                                                                                      \
  static int call(const char* request, size_t length, const fabricgate_host* host) {                        \
    const char* sign = getenv("MOCK_" #call "_IF");                                                         \
    (void)length;                                                                                           \
    if (sign != NULL && strstr(request, sign) != NULL) return perform(getenv("MOCK_" #call "_THEN"), host); \
    return perform(getenv("MOCK_" #call), host);                                                            \
  }
SCRIPTED(describe)
SCRIPTED(detect)
SCRIPTED(workload)
SCRIPTED(assess)
SCRIPTED(examine)
SCRIPTED(audit)
SCRIPTED(command)
SCRIPTED(read_output)
SCRIPTED(samples)
SCRIPTED(pod_additions)

__attribute__((constructor)) static void construct(void) {
  misbehave(getenv("MOCK_constructor"));
}

__attribute__((destructor)) static void destruct(void) {
  misbehave(getenv("MOCK_destructor"));
}

#ifdef LEAKY
int leaked_counter = 1;
#endif

#define OFFER(call) table.call = getenv("MOCK_" #call) != NULL ? (call) : NULL

const fabricgate_plugin* fabricgate_plugin_entry(void) {
  static fabricgate_plugin table = {.size = sizeof(table), .abi_version = FABRICGATE_ABI_VERSION};
  misbehave(getenv("MOCK_entry"));
  OFFER(describe);
  OFFER(detect);
  OFFER(workload);
  OFFER(assess);
  OFFER(examine);
  OFFER(audit);
  OFFER(command);
  OFFER(read_output);
  OFFER(samples);
  OFFER(pod_additions);
  return &table;
}
