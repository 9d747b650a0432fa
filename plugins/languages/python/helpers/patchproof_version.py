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

for original in glob.glob(os.path.join(glob.escape(sysconfig.get_path("purelib")), "*.dist-info")):
    installed_name, _, installed_version = os.path.basename(original)[: -len(".dist-info")].partition("-")
    if installed_name.replace(".", "_").lower() == name and installed_version != version:
        copy = os.path.join(folder, f"{name}-{version}.dist-info")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(original, copy)
        with open(os.path.join(copy, "METADATA"), "r+", encoding="utf-8") as metadata:
            text = re.sub(r"(?m)^Version: .*", f"Version: {version}", metadata.read(), count=1)
            metadata.seek(0)
            metadata.truncate()
            metadata.write(text)
