// Shows what a run's evidence was taken of, and with what.

import { card, element } from "./dom.js";

const ID_LENGTH = 12;

/** Draws the card, or nothing for evidence that has no provenance. */
export function provenanceCard(provenance) {
  if (!provenance) {
    return null;
  }
  const { version, base_commit: baseCommit, trees, projects, flags } = provenance;
  const shorten = (id) => id.slice(0, ID_LENGTH);
  const command = ["patchproof verify --base", shorten(baseCommit), ...flags].join(" ");
  const facts = [
    fact("Patchproof", [version]),
    fact("Base commit", [shorten(baseCommit)]),
    fact("Tree without the fix", [shorten(trees.before)]),
    fact("Tree with it", [shorten(trees.after)]),
    projects.map(projectFacts),
    fact("To take it again", [command]),
  ];
  return card("Provenance", element("dl.facts", null, facts));
}

function projectFacts({ project, runner, toolchains, commands }) {
  return [
    fact("Project", [`${project}/ with ${runner}`]),
    fact("Toolchains", toolchains),
    // A suite with no arguments is recorded by its runner's name alone.
    fact("Commands", commands.filter((command) => command !== runner)),
  ];
}

function fact(name, values) {
  const definitions = values.map((value) => element("dd", null, element("code", null, value)));
  return values.length > 0 && [element("dt.quiet", null, name), definitions];
}
