// test/fixtures has small stores of each released format, with the answers that they gave. Never make a fixture again.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export const fixtureFile = (format, name) => gunzipSync(readFileSync(join("test/fixtures", format, name)));

export const fixtureAnswers = (format) => JSON.parse(fixtureFile(format, "answers.json.gz"));

export function unpackFixture(format, directory) {
  mkdirSync(directory, { recursive: true });
  for (const name of readdirSync(join("test/fixtures", format)).filter((each) => each.includes(".db")))
    writeFileSync(join(directory, name.slice(0, -3)), fixtureFile(format, name));
  return directory;
}
