/* Gives the tasks of one step, on one node, what was packed at submission. All of that is the user's to forge, so
 * it only ever goes to the user's own environment and file. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin.h"

static char config_path[PATH_MAX];
static char item[LONGEST_VARIABLE];

/* Reads into `item`. A list ends with ESPANK_ENV_NOEXIST. */
static spank_err_t read_item(spank_t spank, const char* list, size_t index) {
  char name[ITEM_NAME_SIZE];
  name_item(name, list, index);
  return spank_getenv(spank, name, item, sizeof item);
}

static bool set_variables(spank_t spank) {
  for (size_t i = 0;; ++i) {
    const spank_err_t status = read_item(spank, SETTING_LIST, i);
    if (status != ESPANK_SUCCESS) return status == ESPANK_ENV_NOEXIST;
    char* equals = strchr(item, '=');
    if (equals == NULL) return false;
    *equals = '\0';
    if (spank_setenv(spank, item, equals + 1, 1) != ESPANK_SUCCESS) return false;
  }
}

static bool write_pieces(spank_t spank, int file) {
  for (size_t i = 0;; ++i) {
    const spank_err_t status = read_item(spank, CONFIG_LIST, i);
    if (status != ESPANK_SUCCESS) return status == ESPANK_ENV_NOEXIST;
    if (dprintf(file, "%s", item) < 0) return false;
  }
}

/* The file is new, has a name that nobody could guess, and only its owner can read it; no link is followed. */
static bool write_config(spank_t spank, const char* folder) {
  (void)snprintf(config_path, sizeof config_path, "%s/roux-XXXXXX.yaml", folder);
  const int file = mkostemps(config_path, (int)strlen(".yaml"), O_CLOEXEC);
  if (file < 0) {
    config_path[0] = '\0';
    return false;
  }
  const bool written = write_pieces(spank, file);
  return close(file) == 0 && written;
}

bool unpack_recipe(spank_t spank, const char* folder) {
  if (spank_getenv(spank, RECIPE_VARIABLE, item, sizeof item) != ESPANK_SUCCESS) return true;
  if (!write_config(spank, folder)) {
    slurm_error("roux: cannot write the config in %s: %m", folder);
    return false;
  }
  if (!set_variables(spank) || spank_setenv(spank, "ROUX_CONFIG", config_path, 1) != ESPANK_SUCCESS) {
    slurm_error("roux: cannot set the recipe's environment");
    return false;
  }
  return true;
}

/* This runs as root. The folder is the administrator's, and unlink does not follow a link in the file's place. */
void remove_config(void) {
  if (config_path[0] != '\0') unlink(config_path);
  config_path[0] = '\0';
}
