/** @param {object} line */
exports.printTruth = (line) => console.log(`truth ${JSON.stringify(line)}`);
