/* Adds --recipe to sbatch, salloc and srun. In plugstack.conf: required PATH/spank_roux.so [root=DIR]... [tmp=DIR]
 * [bridge=VERSION] */
#include "plugin.h"

#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(concurrency-mt-unsafe): Slurm's commands read their options before they start any thread */

SPANK_PLUGIN(roux, 1)

static char* recipe;
static bool unpacking_failed;

void name_item(char name[ITEM_NAME_SIZE], const char* list, size_t index) {
  (void)snprintf(name, ITEM_NAME_SIZE, "%s%zu", list, index);
}

/* What follows `key` in one of the plugin's arguments; NULL if it has another key. */
static const char* value_of(const char* argument, const char* key) {
  return strncmp(argument, key, strlen(key)) == 0 ? argument + strlen(key) : NULL;
}

/* The value in the last of the arguments that has this key. */
static const char* last_value(int count, char** arguments, const char* key, const char* fallback) {
  while (count-- > 0) {
    const char* value = value_of(arguments[count], key);
    if (value != NULL) return value;
  }
  return fallback;
}

static int take_recipe(int option, const char* value, int remote) {
  (void)option, (void)remote;
  free(recipe);
  recipe = strdup(value == NULL ? "" : value);
  return recipe == NULL ? ESPANK_ERROR : ESPANK_SUCCESS;
}

int slurm_spank_init(spank_t spank, int count, char** arguments) {
  static struct spank_option option = {
      .name = "recipe",
      .arginfo = "NAME",
      .usage = "[roux] Check this recipe now, and give each task its environment and ROUX_CONFIG",
      .has_arg = 1,
      .cb = take_recipe,
  };
  for (int i = 0; i < count; ++i) {
    if (value_of(arguments[i], "root=") == NULL && value_of(arguments[i], "tmp=") == NULL &&
        value_of(arguments[i], "bridge=") == NULL)
      slurm_error("roux: ignoring `%s` in plugstack.conf; the plugin takes root=DIR, tmp=DIR and bridge=VERSION",
                  arguments[i]);
  }
  const spank_context_t context = spank_context();
  if (context == S_CTX_SLURMD || context == S_CTX_JOB_SCRIPT) return ESPANK_SUCCESS;
  return spank_option_register(spank, &option);
}

int slurm_spank_init_post_opt(spank_t spank, int count, char** arguments) {
  if (spank_remote(spank)) return ESPANK_SUCCESS;
  const char* packed = getenv(RECIPE_VARIABLE);
  /* An srun inside the job inherits the option, and must keep what was packed at submission. */
  if (spank_context() == S_CTX_LOCAL && packed != NULL && (recipe == NULL || strcmp(recipe, packed) == 0))
    return ESPANK_SUCCESS;
  if (recipe == NULL) return unsetenv(RECIPE_VARIABLE);

  const char* roots[count + 1];
  size_t root_count = 0;
  for (int i = 0; i < count; ++i) {
    const char* root = value_of(arguments[i], "root=");
    if (root != NULL) roots[root_count++] = root;
  }
  const char* bridge = last_value(count, arguments, "bridge=", "");
  return pack_recipe(recipe, roots, root_count, bridge) ? ESPANK_SUCCESS : -1;
}

int slurm_spank_user_init(spank_t spank, int count, char** arguments) {
  const char* folder = last_value(count, arguments, "tmp=", "/tmp");
  /* A failure here would count against the node, so it is the tasks that fail. */
  unpacking_failed = !unpack_recipe(spank, folder);
  return ESPANK_SUCCESS;
}

int slurm_spank_task_init(spank_t spank, int count, char** arguments) {
  (void)spank, (void)count, (void)arguments;
  return unpacking_failed ? -1 : ESPANK_SUCCESS;
}

int slurm_spank_exit(spank_t spank, int count, char** arguments) {
  (void)spank, (void)count, (void)arguments;
  remove_config();
  free(recipe);
  recipe = NULL;
  return ESPANK_SUCCESS;
}

/* NOLINTEND(concurrency-mt-unsafe) */
