import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { toErrorMessage, UserError } from "../errors";
import { type Config, configSchema } from "./schema";

function describeIssue(issue: z.core.$ZodIssue): string[] {
  const at = (path: PropertyKey[]): string => z.core.toDotPath(path) || "the top level";
  if (issue.code !== "unrecognized_keys") return [`${at(issue.path)}: ${issue.message}`];
  return issue.keys.map((key) => `${at([...issue.path, key])}: there is no such key`);
}

/** Parses a YAML or JSON file, without validating it. */
export function readConfig(file: string): unknown {
  try {
    return parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw new UserError(`cannot read the configuration in ${file}: ${toErrorMessage(error).split(":\n")[0]}`);
  }
}

/** Reads and validates the configuration. With no file, it validates `otherwise` and fills in the defaults. */
export function loadConfig(file?: string, otherwise = {}): Config {
  const { data, error } = configSchema.safeParse(file === undefined ? otherwise : readConfig(file));
  if (data) return data;
  throw new UserError(
    [`the configuration in ${file} has a mistake:`, ...error.issues.flatMap(describeIssue)].join("\n  "),
  );
}
