/** @param {{ job: string, id: string, ok: boolean } | { retry: string }} line */
exports.printTruth = (line) => console.log(`truth ${JSON.stringify(line)}`);
