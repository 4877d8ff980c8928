import { plural } from "../format";

/** What a diagnosis had too many of. */
export interface Omissions {
  /** The mildest of a kind that has too many to list. */
  findings: number;
  /** Those in trouble that were not examined, because others were in more. */
  layers: number;
}

/** Empty if nothing was left out. */
export function omissionsText({ findings, layers }: Omissions): string {
  return [
    findings > 0 && `${plural(findings, "milder finding is", "milder findings are")} not listed.`,
    layers > 0 && `${plural(layers, "layer")} with less trouble ${layers === 1 ? "was" : "were"} not examined.`,
    findings + layers > 0 && "Filter by a layer to see all of its findings.",
  ]
    .filter(Boolean)
    .join(" ");
}
