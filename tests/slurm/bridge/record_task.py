"""A user's own program under `sbatch --recipe`: records the config that it was pointed to."""

import os
from pathlib import Path

from sitecustomize import record

path = Path(os.environ["ROUX_CONFIG"])
record("task", config=path.read_bytes().decode(), mode=path.lstat().st_mode, owner=path.lstat().st_uid)
