/* A plugin in plain C, with the defect that a compile definition selects. */
#include <string.h>

#include "fabricgate/abi.h"

#if defined(TWIN)
#define DESCRIPTION "{\"name\": \"roce\", \"class\": \"net\"}"
#elif defined(BAD_JSON)
#define DESCRIPTION "{\"name\": \"mock\", "
#elif defined(NO_CLASS)
#define DESCRIPTION "{\"name\": \"mock\"}"
#else
#define DESCRIPTION                                                                                   \
  "{\"name\": \"mock\", \"class\": \"net\", \"from_the_future\": 1, \"env\": {\"NCCL_NET\": \"IB\"}," \
  " \"expected_banners\": [\"Using network IB\"], \"carriers\": [{\"network\": \"IB\"}]}"
#endif

static int describe(const char* request, size_t length, const fabricgate_host* host) {
  (void)request;
  (void)length;
  host->write(host->context, DESCRIPTION, strlen(DESCRIPTION));
  return 0;
}

static int refuse(const char* request, size_t length, const fabricgate_host* host) {
  (void)request;
  (void)length;
  host->write(host->context, "out of order", strlen("out of order"));
  return 1;
}

#ifdef NO_ENTRY
#define fabricgate_plugin_entry some_other_symbol
#endif

const fabricgate_plugin* fabricgate_plugin_entry(void) {
  static fabricgate_plugin table = {sizeof(table), FABRICGATE_ABI_VERSION, describe, NULL, NULL, NULL, NULL};
  (void)refuse;
#if defined(TOO_NEW)
  table.abi_version = FABRICGATE_ABI_VERSION + 1;
#elif defined(DETECT_FAILS)
  table.detect = refuse;
#elif defined(SHORT_TABLE)
  /* The host must never call an entry beyond the table's stated size. */
  table.size = offsetof(fabricgate_plugin, detect);
  table.detect = refuse;
#endif
  return &table;
}
