"""Prints a config that Hydra composes, as JSON. Usage: hydra_resolve.py FOLDER NAME"""

import importlib
import json
import sys


def main(folder: str, name: str) -> None:
    hydra, omegaconf = importlib.import_module("hydra"), importlib.import_module("omegaconf")
    with hydra.initialize_config_dir(folder, version_base=None):
        print(json.dumps(omegaconf.OmegaConf.to_container(hydra.compose(name)), indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
