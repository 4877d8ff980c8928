import { loadConfig } from "../lib/config/load";

import { formatCount, formatLayer, formatTimes } from "../lib/format";
import { type Layers, layers } from "../lib/queries/layers";
import { type Summary, summary } from "../lib/queries/summary";
import { ownDirectory } from "./destination";
import { sendFiles } from "./read-files";
import { throwawayDirectory } from "./scratch";
import { table } from "./table";

function textOf(totals: Summary, { layers: rows }: Layers): string {
  const counts = (outcomes: Record<string, number>): string =>
    Object.entries(outcomes)
      .flatMap(([outcome, count]) => (count ? `${formatCount(count)} ${outcome}` : []))
      .join(", ") || "none";
  return [
    `Demand ${formatCount(totals.demand)}: ${counts(totals.outcomes)}`,
    `Attempts ${formatCount(totals.attempts)}: ${counts(totals.attemptOutcomes)}`,
    `Amplification ${formatTimes(totals.amplification)} over ${formatCount(totals.steps)} steps`,
    ...(totals.sampled
      ? [`${formatCount(totals.sampled)} of these operations were sampled, so only what was kept is counted`]
      : []),
    "",
    table([
      ["Layer", "Steps", "Attempts", "Admitted", "Amplification"],
      ...rows.map((row) => [
        formatLayer(row),
        ...[row.steps, row.attempts, row.admitted].map(formatCount),
        formatTimes(row.amplification),
      ]),
    ]),
  ].join("\n");
}

/** It accounts in a store of its own, as a server would, so that large files need little memory. */
export async function reportCommand(files: string[], options: { json?: boolean; config?: string }): Promise<void> {
  const config = loadConfig(options.config);
  process.on("SIGINT", () => process.exit(130)).on("SIGTERM", () => process.exit(143));

  const destination = await ownDirectory(throwawayDirectory(), config);
  try {
    await sendFiles(files, destination);
    const totals = await summary(destination.store, {});
    const byLayer = await layers(destination.store, {}, Infinity);
    console.log(
      options.json ? JSON.stringify({ summary: totals, layers: byLayer.layers }, null, 2) : textOf(totals, byLayer),
    );
  } finally {
    await destination.close();
  }
}
