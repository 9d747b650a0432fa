"""Builds the project in the current folder in place again, as an editable install does.

The arguments are the folder that holds the build tools, the name of the build backend, and any
folders of the project in which to look for that backend.
"""

import importlib
import os
import site
import sys
import tempfile

tools_folder, backend_name, *backend_folders = sys.argv[1:]

# The project's own modules must not hide those of its build tools.
sys.path = [*backend_folders, tools_folder, *filter(None, sys.path)]
site.addsitedir(tools_folder)
os.environ["PYTHONPATH"] = tools_folder
os.environ["PATH"] = os.path.join(tools_folder, "bin") + os.pathsep + os.environ["PATH"]

module_name, _, attribute = backend_name.partition(":")
backend = importlib.import_module(module_name)
if attribute:
    backend = getattr(backend, attribute)
backend.build_editable(tempfile.mkdtemp())
