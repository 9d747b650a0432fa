"""Prints where a module or a distribution is installed, without importing it."""

import sys

# The repository's own files must not take the place of the modules below.
sys.path = [folder for folder in sys.path if folder]

import os  # noqa: E402
from importlib.util import find_spec  # noqa: E402


def module_locations(name):
    """Follows a dotted name through folders, as find_spec would import the parent packages."""
    top_level, *inner_names = name.split(".")
    try:
        spec = find_spec(top_level)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []

    # A module that is frozen into the interpreter still names its source file.
    source = getattr(spec.loader_state, "filename", None) or spec.origin or ""
    roots = spec.submodule_search_locations or [source]
    paths = [os.path.join(root, *inner_names) + suffix for root in roots for suffix in ("", ".py")]
    return [path for path in paths if os.path.isabs(path) and os.path.exists(path)]


def distribution_locations(name):
    """Finds the modules of a distribution, whose name may differ from theirs, as PyYAML does."""
    try:
        from importlib.metadata import distribution

        package = distribution(name)
    except ImportError:
        return []

    sources = [file for file in package.files or [] if file.suffix in (".py", ".pyi")]
    top_levels = {file.parts[0] for file in sources} - {".."}
    return [str(package.locate_file(top_level)) for top_level in sorted(top_levels)]


def main(name):
    modules = module_locations(name.replace("-", "_"))
    # A module may only pass on what another has, as pytest does with _pytest.
    locations = modules + [
        location
        for location in distribution_locations(name)
        if not any((module + os.sep).startswith(location + os.sep) for module in modules)
    ]
    for location in locations:
        print("found", location)
    return 0 if locations else 1


sys.exit(main(sys.argv[1]))
