"""Prints pip constraints that hold each dependency at the oldest version which pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
    for name, floor in re.findall(r"([\w-]+)(?:\[\w+\])?>=([\d.]+)", " ".join(requirements)):
        print(f"{name}=={floor}")
