const { existsSync } = require("node:fs");
const { join } = require("node:path");

/**
 * A fault is on while a file with its name exists, for the share of calls in `FAULT_SHARE`. Reading a file makes no span.
 * @param {string} name
 */
exports.hasFault = (name) =>
  existsSync(join(process.env.FAULTS, name)) && Math.random() < Number(process.env.FAULT_SHARE ?? 1);

/** How long a slow call takes. */
exports.SLOW_MS = Number(process.env.SLOW_MS ?? 4000);
