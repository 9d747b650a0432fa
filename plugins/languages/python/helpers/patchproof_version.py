"""Makes the installed project report the version that the tree gives it.

The arguments are the project's name, its version, and a folder that the environment searches first.
The environment cannot be written, so a corrected copy of the project's metadata goes in that folder.
"""

import glob
import os
import re
import shutil
import sys
import sysconfig

name, version, folder = sys.argv[1:]
name = re.sub(r"[-_.]+", "_", name).lower()


def is_project(installed_name: str) -> bool:
    return installed_name.replace(".", "_").lower() == name


def write_version(path: str) -> None:
    with open(path, encoding="utf-8") as metadata:
        text = metadata.read()
    with open(path, "w", encoding="utf-8") as metadata:
        metadata.write(re.sub(r"(?m)^Version: .*", f"Version: {version}", text, count=1))


for original in glob.glob(os.path.join(glob.escape(sysconfig.get_path("purelib")), "*.dist-info")):
    installed_name, _, installed_version = os.path.basename(original)[: -len(".dist-info")].partition("-")
    if is_project(installed_name) and installed_version != version:
        copy = os.path.join(folder, f"{name}-{version}.dist-info")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(original, copy)
        write_version(os.path.join(copy, "METADATA"))

# setuptools also leaves metadata beside the sources, which a test process may find first.
for path in glob.glob("*.egg-info/PKG-INFO") + glob.glob("*/*.egg-info/PKG-INFO"):
    if is_project(os.path.basename(os.path.dirname(path))[: -len(".egg-info")]):
        write_version(path)
