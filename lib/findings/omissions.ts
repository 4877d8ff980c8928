import { plural } from "../format";

/** What a diagnosis left out to stay within its limits. */
export interface Omissions {
  /** The number of milder findings that are not listed, because their kind has too many. */
  findings: number;
  /** The number of layers in trouble that were not examined, because other layers were in worse trouble. */
  layers: number;
}

/** Returns an empty string if nothing was left out. */
export function describeOmissions({ findings, layers }: Omissions): string {
  return [
    findings > 0 && `${plural(findings, "milder finding is", "milder findings are")} not listed.`,
    layers > 0 && `${plural(layers, "layer")} with less trouble ${layers === 1 ? "was" : "were"} not examined.`,
    findings + layers > 0 && "Filter by a layer to see all of its findings.",
  ]
    .filter(Boolean)
    .join(" ");
}
