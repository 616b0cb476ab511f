/* Resolves a recipe into the environment of the submitting command. */
#include <inttypes.h>
#include <roux/roux.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

/* NOLINTBEGIN(concurrency-mt-unsafe): Slurm's commands read their options before they start any thread */

/* With the usual stack limit, Linux starts no program with more than 2 MiB of variables. Settings are there twice. */
enum { PIECE_SIZE = LONGEST_VARIABLE / 2, MOST_PACKED = 768 * 1024 };

struct list {
  const char* prefix;
  size_t count;
  size_t bytes;
};

/* Frees `item`, which is NULL if there was no memory for it. */
static bool append(struct list* list, char* item) {
  char name[ITEM_NAME_SIZE];
  name_item(name, list->prefix, list->count++);
  const bool set = item != NULL && setenv(name, item, 1) == 0;
  list->bytes += set ? strlen(item) : 0;
  free(item);
  /* A job that submits another may have left a longer list. */
  name_item(name, list->prefix, list->count);
  return set && unsetenv(name) == 0;
}

static bool append_setting(struct list* list, const char* name, const char* value) {
  char* item = NULL;
  return asprintf(&item, "%s=%s", name, value) >= 0 && append(list, item);
}

static bool append_count(struct list* list, const char* name, int64_t count) {
  char* item = NULL;
  return asprintf(&item, "%s=%" PRId64, name, count) >= 0 && append(list, item);
}

static bool pack(const char* recipe, const roux_shape* shape, const char* yaml) {
  struct list settings = {.prefix = SETTING_LIST};
  struct list pieces = {.prefix = CONFIG_LIST};
  bool done = setenv(RECIPE_VARIABLE, recipe, 1) == 0 && append_count(&settings, "ROUX_GPUS", roux_shape_gpus(shape)) &&
              append_count(&settings, "ROUX_NODES", roux_shape_nodes(shape));
  for (size_t i = 0; done && i < roux_shape_env_count(shape); ++i)
    done = append_setting(&settings, roux_shape_env_name(shape, i), roux_shape_env_value(shape, i));
  for (size_t start = 0, size = strlen(yaml); done && start < size; start += PIECE_SIZE)
    done = append(&pieces, strndup(yaml + start, PIECE_SIZE));
  if (!done) {
    slurm_error("roux: no memory for the job's environment");
  } else if (settings.bytes + pieces.bytes > MOST_PACKED) {
    slurm_error("roux: the config and environment are larger than the %d KiB that --recipe carries",
                MOST_PACKED / 1024);
    return false;
  }
  return done;
}

bool pack_recipe(const char* recipe, const char* const* roots, size_t root_count, const char* bridge) {
  roux_request* request = roux_request_new();
  roux_catalog* catalog = NULL;
  roux_config* config = NULL;
  roux_shape* shape = NULL;
  roux_error* error = NULL;
  char* yaml = NULL;
  char* warnings = NULL;
  const bool sound = roux_request_bridge(request, bridge) == ROUX_OK &&
                     roux_catalog_open(roots, root_count, NULL, ROUX_READ_LAZILY, &catalog, &error) == ROUX_OK &&
                     roux_resolve(catalog, recipe, request, &config, &error) == ROUX_OK &&
                     roux_config_launchable(config, &error) == ROUX_OK &&
                     roux_config_shape(config, &shape, &error) == ROUX_OK &&
                     roux_config_emit(config, "bridge", &yaml, &error) == ROUX_OK &&
                     roux_config_emit_warnings(config, "bridge", &warnings, &error) == ROUX_OK;
  if (!sound) slurm_error("roux: the recipe is refused\n%s", error == NULL ? "no memory" : roux_error_text(error));
  if (sound) (void)fputs(warnings, stderr);
  const bool packed = sound && pack(recipe, shape, yaml);
  roux_text_free(warnings);
  roux_text_free(yaml);
  roux_error_free(error);
  roux_shape_free(shape);
  roux_config_free(config);
  roux_catalog_free(catalog);
  roux_request_free(request);
  return packed;
}

/* NOLINTEND(concurrency-mt-unsafe) */
