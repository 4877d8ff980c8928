import { MEASURE_NAMES } from "../lib/config/alert-names";
import { BadQuestionError } from "../lib/queries/core/parameters";
import { printable } from "../lib/text/terminal";
import { type LedgerFlags, selectionFromFlags, withLedger } from "./with-ledger";

export async function checkCommand(
  files: string[],
  flags: LedgerFlags & { json?: boolean; failOn?: string[] },
): Promise<void> {
  const limitsOf = (side: string): object =>
    Object.fromEntries(
      MEASURE_NAMES.map((name) => [name, flags[side + name.replace(/^./, (first) => first.toUpperCase())]]).filter(
        ([, limit]) => limit !== undefined,
      ),
    );
  const limits = { max: limitsOf("max"), min: limitsOf("min"), failOn: flags.failOn ?? [] };
  if (Object.values(limits).every((some) => Object.keys(some).length === 0))
    throw new BadQuestionError("give a limit to check, such as --max-amplification 1.2 or --fail-on any");
  const checked = await withLedger(files, flags, (ask) => ask("check", { ...selectionFromFlags(flags), ...limits }));
  console.log(
    flags.json
      ? JSON.stringify(checked, null, 2)
      : checked.results
          .map(({ passed, sentence }) => `${passed ? "ok    " : "FAILED"}  ${printable(sentence)}`)
          .join("\n"),
  );
  if (!checked.passed) process.exitCode = 1;
}
