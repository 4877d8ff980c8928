const { existsSync } = require("node:fs");
const { join } = require("node:path");

/**
 * A fault is on while a file with its name exists. Reading a file makes no span.
 * @param {string} name
 */
exports.hasFault = (name) => existsSync(join(process.env.FAULTS, name));
