/* Prints the seconds for each call through the C API. A `resolve` has a new override, is checked, and emits JSON. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "roux/roux.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

typedef roux_status Work(const roux_catalog* catalog, const char* recipe, roux_request* request, roux_error** error);

static roux_status resolve(const roux_catalog* catalog, const char* recipe, roux_request* request, roux_error** error) {
  roux_config* config = NULL;
  char* json = NULL;
  roux_status status = roux_resolve(catalog, recipe, request, &config, error);
  if (status == ROUX_OK) status = roux_config_emit(config, "json", &json, error);
  roux_text_free(json);
  roux_config_free(config);
  return status;
}

static roux_status estimate(const roux_catalog* catalog, const char* recipe, roux_request* request,
                            roux_error** error) {
  roux_config* config = NULL;
  roux_estimate* figures = NULL;
  roux_request_no_check(request);
  roux_status status = roux_resolve(catalog, recipe, request, &config, error);
  if (status == ROUX_OK) status = roux_config_estimate(config, &figures, error);
  roux_estimate_free(figures);
  roux_config_free(config);
  return status;
}

static roux_status fit(const roux_catalog* catalog, const char* recipe, roux_request* request, roux_error** error) {
  roux_layouts* layouts = NULL;
  const roux_status status = roux_fit(catalog, recipe, request, NULL, 0, 5, 0, &layouts, error);
  roux_layouts_free(layouts);
  return status;
}

static roux_status call(Work* work, const roux_catalog* catalog, const char* recipe, long seed, roux_error** error) {
  char digits[24];
  (void)snprintf(digits, sizeof digits, "%ld", seed);
  roux_request* request = roux_request_new();
  roux_status status = roux_request_set(request, "rng.seed", digits);
  if (status == ROUX_OK) status = work(catalog, recipe, request, error);
  roux_request_free(request);
  return status;
}

int main(int argc, char** argv) {
  if (argc != 5) {
    (void)fputs("usage: embedded-c resolve|estimate|fit CATALOGUE RECIPE MILLISECONDS\n", stderr);
    return 2;
  }
  Work* work = strcmp(argv[1], "fit") == 0 ? fit : strcmp(argv[1], "estimate") == 0 ? estimate : resolve;
  roux_catalog* catalog = NULL;
  roux_error* error = NULL;
  roux_status status = roux_catalog_open(NULL, 0, argv[2], ROUX_IGNORE_ENVIRONMENT, &catalog, &error);
  const double start = now();
  const double deadline = start + strtod(argv[4], NULL) / 1e3;
  long calls = 0;
  while (status == ROUX_OK && now() < deadline) status = call(work, catalog, argv[3], ++calls, &error);
  if (status == ROUX_OK) {
    printf("%.9f\n", (now() - start) / (double)calls);
  } else {
    (void)fprintf(stderr, "%s\n", error == NULL ? "out of memory" : roux_error_text(error));
  }
  roux_error_free(error);
  roux_catalog_free(catalog);
  return (int)status;
}
