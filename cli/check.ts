import { MEASURE_NAMES } from "../lib/config/alert-names";
import { BadRequestError } from "../lib/queries/core/parameters";
import { toPrintable } from "../lib/text/terminal";
import { type LedgerFlags, selectionFromFlags, withLedger } from "./with-ledger";

export async function checkCommand(
  files: string[],
  flags: LedgerFlags & { json?: boolean; failOn?: string[] },
): Promise<void> {
  // Commander stores a flag such as --max-useful-share as `maxUsefulShare`.
  const readLimits = (side: string): object =>
    Object.fromEntries(
      MEASURE_NAMES.map((name) => [name, flags[side + name.replace(/^./, (first) => first.toUpperCase())]]).filter(
        ([, limit]) => limit !== undefined,
      ),
    );
  const limits = { max: readLimits("max"), min: readLimits("min"), failOn: flags.failOn ?? [] };
  if (Object.values(limits).every((group) => Object.keys(group).length === 0))
    throw new BadRequestError("give a limit to check, such as --max-amplification 1.2 or --fail-on any");
  const result = await withLedger(files, flags, (ask) => ask("check", { ...selectionFromFlags(flags), ...limits }));
  console.log(
    flags.json
      ? JSON.stringify(result, null, 2)
      : result.results
          .map(({ passed, sentence }) => `${passed ? "ok    " : "FAILED"}  ${toPrintable(sentence)}`)
          .join("\n"),
  );
  if (!result.passed) process.exitCode = 1;
}
