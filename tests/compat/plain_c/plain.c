/* A plugin in C99 that uses nothing but the first header. It must load, unchanged, in every later release. */
#include <fabricgate/abi.h>
#include <stdlib.h>
#include <string.h>

enum { nic_vendor = 0xfff1 };

static int answer(const fabricgate_host* host, const char* text) {
  host->write(host->context, text, strlen(text));
  return 0;
}

static int describe(const char* request, size_t length, const fabricgate_host* host) {
  (void)request;
  (void)length;
  return answer(host,
                "{\"name\": \"plain\", \"class\": \"net\", \"summary\": \"A made-up fabric\","
                " \"detection\": \"PCI vendor fff1\", \"pin_env\": {\"NCCL_NET\": \"Plain\"},"
                " \"image\": {\"reference\": \"example.com/plain:1\", \"mpirun\": \"/usr/bin/mpirun\","
                " \"benchmark\": \"/usr/bin/all_reduce_perf\"},"
                " \"expected_banners\": [\"Using network Plain\"], \"carriers\": [{\"network\": \"Plain\"}]}");
}

/* Only a PCI function has this key, and a quotation mark inside a JSON string is escaped. */
static int has_nic(const char* request) {
  static const char key[] = "\"vendor\"";
  for (const char* at = strstr(request, key); at != NULL; at = strstr(at + 1, key)) {
    const char* rest = at + strlen(key);
    if (strtol(rest + strspn(rest, ": "), NULL, 10) == nic_vendor) return 1;
  }
  return 0;
}

static int detect(const char* request, size_t length, const fabricgate_host* host) {
  static const char note[] = "looking for PCI vendor fff1";
  (void)length;
  host->log(host->context, note, strlen(note));
  if (!has_nic(request)) return answer(host, "{\"found\": false, \"reason\": \"the node has no such NIC\"}");
  return answer(host, "{\"found\": true, \"reason\": \"it has the NIC\", \"nics\": [{\"name\": \"plain0\"}]}");
}

const fabricgate_plugin* fabricgate_plugin_entry(void) {
  /* By position, as a built plugin holds them. */
  static const fabricgate_plugin table = {
      sizeof(fabricgate_plugin), FABRICGATE_ABI_VERSION, describe, detect, NULL, NULL, NULL, NULL, NULL, NULL, NULL};
  return &table;
}
