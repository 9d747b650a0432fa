"""Takes the evidence for shallow patches and for the upstream fixes of the same issues.

Each result is saved in the folder `--out`, and is not taken again. `shallow_report.py` sums them up.
docs/benchmarks.md describes the method.
"""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scripted_model import Json
from shallow_author import ScriptedAuthor
from shallow_patches import (
    Instance,
    PatchPart,
    changed_files,
    diff_from_base,
    patched_tree,
    read_instances,
)


@dataclass
class Measurement:
    """Runs Patchproof on the patches of one instance."""

    patchproof: Path
    instance: Instance
    folder: Path

    def verify(self, name: str, tree: str, *flags: str) -> Json:
        patch = self.folder / f"{name}.diff"
        patch.write_bytes(diff_from_base(self.instance, tree).encode())
        return self.result(name, ["verify", "--patch", str(patch), *flags], {})

    def challenge_and_review(self, name: str, tree: str, model: str, model_url: str) -> None:
        issue = self.folder / "issue.md"
        issue.write_text(self.instance.issue, encoding="utf-8")
        arguments = ["run", "--issue-file", str(issue), "--model", f"local/{model}"]
        arguments += ["--challenge", "--max-retries", "1"]

        files = changed_files(self.instance, tree)
        with ScriptedAuthor(files, model_url, self.folder / "challenge-replies.json") as author:
            self.result(name, arguments, {"LLM_BASE_URL": author.url})
            author.save_challenge()
            author.shutdown()

    def result(self, name: str, arguments: list[str], variables: dict[str, str]) -> Json:
        """Returns what the command prints, with the events of its journal."""
        saved = self.folder / f"{name}.json"
        if not saved.exists():
            command = [str(self.patchproof), *arguments, "--json"]
            command += ["--path", str(self.instance.clone), "--base", self.instance.base]
            with saved.with_suffix(".log").open("wb") as log:
                process = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=log)
            output = json.loads(process.stdout)
            output["events"] = read_events(output)
            saved.write_text(json.dumps(output))

        result: Json = json.loads(saved.read_text())
        print(self.instance.name, name, result["status"], flush=True)
        return result


def read_events(output: Json) -> list[Json]:
    if not output.get("report"):
        return []
    with Path(output["report"]).with_name("journal.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def is_rejected_upstream(measurement: Measurement, shallow_diff: str, shallow: Json, upstream: Json) -> bool:
    """Returns whether the shallow fix does worse than upstream's under upstream's tests."""
    instance = measurement.instance
    upstream_tests = PatchPart(instance.upstream_tests)
    replaced_paths = set(shallow["evidence"]["test_files"]) - set(shallow["evidence"]["code_files"])
    replaced_paths.update(changed_files(instance, patched_tree(instance, upstream_tests)))
    shallow_fix = PatchPart(shallow_diff, tuple(replaced_paths))

    judged = measurement.verify("judged", patched_tree(instance, shallow_fix, upstream_tests))
    if judged["status"] == "error":
        return False
    return judged["status"] == "failed" or not fixed_ids(upstream) <= fixed_ids(judged)


def fixed_ids(result: Json) -> set[str]:
    return {test["id"] for test in result["evidence"]["fixed"]}


def measure(instance: Instance, options: argparse.Namespace) -> None:
    folder = options.out.resolve() / instance.name
    folder.mkdir(parents=True, exist_ok=True)
    measurement = Measurement(options.patchproof, instance, folder)

    upstream_parts = [PatchPart(instance.upstream_fix), PatchPart(instance.upstream_tests)]
    trees = {"upstream": patched_tree(instance, *upstream_parts)}
    upstream = measurement.verify("upstream", trees["upstream"], "--mutants")
    if upstream["status"] != "verified":
        return

    shallow_diff = (options.shallow / f"{instance.name}.diff").read_bytes().decode()
    shallow_tree = patched_tree(instance, PatchPart(shallow_diff))
    shallow = measurement.verify("shallow", shallow_tree, "--mutants")
    is_kept = shallow["status"] == "verified" and is_rejected_upstream(measurement, shallow_diff, shallow, upstream)
    (folder / "kept.json").write_text(json.dumps(is_kept))
    if is_kept:
        trees["shallow"] = shallow_tree

    if options.model_url:
        for name, tree in trees.items():
            measurement.challenge_and_review(f"{name}-run", tree, options.model, options.model_url)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="instances in SWE-bench's format, as JSON lines")
    parser.add_argument("--clones", type=Path, required=True, help="has a clone for each name")
    parser.add_argument("--shallow", type=Path, required=True, help="has ID.diff for each instance")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--patchproof", type=Path, default="target/release/patchproof")
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--model-url", help="serves chat completions; without it, no model is used")
    parser.add_argument("--model", default="model", help="the model's name at that address")
    options = parser.parse_args()

    for instance in read_instances(options.data, options.clones):
        if options.only is None or instance.name in options.only:
            measure(instance, options)


if __name__ == "__main__":
    main()
