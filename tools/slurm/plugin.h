/* The two halves of the SPANK plugin. The submitting command resolves the recipe and leaves the result in the job's
 * environment, which Slurm stores. The nodes only unpack it, so they read no recipe, as root or otherwise. */
#ifndef ROUX_SLURM_PLUGIN_H
#define ROUX_SLURM_PLUGIN_H

#include <slurm/spank.h>
#include <stdbool.h>
#include <stddef.h>

/* Slurm passes on the variables that start with SLURM_ even under --export=NONE. */
#define RECIPE_VARIABLE "SLURM_ROUX_RECIPE"
/* Two lists, numbered from 0: each NAME=value for the tasks, and the pieces of the config. */
#define SETTING_LIST "SLURM_ROUX_SETTING_"
#define CONFIG_LIST "SLURM_ROUX_CONFIG_"

enum { ITEM_NAME_SIZE = 64, LONGEST_VARIABLE = 128 * 1024 };

#define PLUGIN_PRIVATE __attribute__((visibility("hidden")))

PLUGIN_PRIVATE void name_item(char name[ITEM_NAME_SIZE], const char* list, size_t index);

/* In sbatch, salloc or srun, as the user. Says why, if it refuses the recipe. */
PLUGIN_PRIVATE bool pack_recipe(const char* recipe, const char* const* roots, size_t root_count, const char* bridge);

/* In slurmstepd, with the user's rights: sets the tasks' variables, and writes the config to a new file in `folder`. */
PLUGIN_PRIVATE bool unpack_recipe(spank_t spank, const char* folder);
PLUGIN_PRIVATE void remove_config(void);

#endif
