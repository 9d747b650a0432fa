// Vitest loads a reporter only from within the project, so a copy of this file is put there.
import { unlinkSync } from "node:fs";
import { createRequire } from "node:module";

const { PATCHPROOF_LOADER, PATCHPROOF_REPORTER } = process.env;
// The tests must see neither the copy nor these variables.
unlinkSync(PATCHPROOF_LOADER);
delete process.env.PATCHPROOF_LOADER;
delete process.env.PATCHPROOF_REPORTER;

export default createRequire(PATCHPROOF_REPORTER)(PATCHPROOF_REPORTER);
