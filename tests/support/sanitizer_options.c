/* Linked into every program of a sanitized build. An agent on a lab's node gets no variables from the test, so the
 * options are built in. Signals stay the program's own, since tests crash plugins and ranks on purpose. */
#define COMMON "log_path=" REPORT_FOLDER "/report:handle_segv=0:handle_sigbus=0:handle_abort=0"

const char* __asan_default_options(void) {
  return COMMON ":allocator_may_return_null=1:print_suppressions=0";
}

const char* __ubsan_default_options(void) {
  return COMMON ":print_stacktrace=1";
}

const char* __tsan_default_options(void) {
  return COMMON;
}
