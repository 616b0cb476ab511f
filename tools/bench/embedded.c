/* Prints the seconds for each call through the C API: resolve with a new override, check, and emit JSON. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "roux/roux.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static roux_status call(const roux_catalog* catalog, const char* recipe, long seed, roux_error** error) {
  char digits[24];
  (void)snprintf(digits, sizeof digits, "%ld", seed);
  roux_request* request = roux_request_new();
  roux_config* config = NULL;
  char* json = NULL;
  roux_status status = roux_request_set(request, "rng.seed", digits);
  if (status == ROUX_OK) status = roux_resolve(catalog, recipe, request, &config, error);
  if (status == ROUX_OK) status = roux_config_emit(config, "json", &json, error);
  roux_text_free(json);
  roux_config_free(config);
  roux_request_free(request);
  return status;
}

int main(int argc, char** argv) {
  if (argc != 4) {
    (void)fputs("usage: embedded-c CATALOGUE RECIPE MILLISECONDS\n", stderr);
    return 2;
  }
  roux_catalog* catalog = NULL;
  roux_error* error = NULL;
  roux_status status = roux_catalog_open(NULL, 0, argv[1], ROUX_IGNORE_ENVIRONMENT, &catalog, &error);
  const double start = now();
  const double deadline = start + strtod(argv[3], NULL) / 1e3;
  long calls = 0;
  while (status == ROUX_OK && now() < deadline) status = call(catalog, argv[2], ++calls, &error);
  if (status == ROUX_OK) {
    printf("%.9f\n", (now() - start) / (double)calls);
  } else {
    (void)fprintf(stderr, "%s\n", error == NULL ? "out of memory" : roux_error_text(error));
  }
  roux_error_free(error);
  roux_catalog_free(catalog);
  return (int)status;
}
