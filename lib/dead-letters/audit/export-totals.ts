// The figures at the top of a Markdown export. They are counted from the very rows that the export lists.
import { formatCount, plural } from "../../format";
import { isOpen, VERDICTS, type Verdict } from "../../store/dead-letters/store";
import { toIsoTime, toMarkdownTable } from "./export-table";
import type { DeadLetterItem } from "./list";
import type { DeadLetterSummary } from "./summary";
import { recurrenceLabel } from "./words";

const QUEUE_COLUMNS = ["queue", "open", "closed", "oldest", "time unknown"];
const FLOW_COLUMNS = ["broker", "day's inflow", "first seen in the day, time unknown", "outflow"];

type QueueTotals = { queue: string; open: number; closed: number; oldest: number | null; "time unknown": number };
type CauseTotals = { cause: string; count: number; recurrence: string | null } & Record<Verdict, number>;

const NO_VERDICTS = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0])) as Record<Verdict, number>;

export class ExportTotals {
  readonly #all = { listed: 0, open: 0, unclaimed: 0, unresolved: 0 };
  readonly #queues = new Map<string, QueueTotals>();
  readonly #causes = new Map<number, CauseTotals>();

  /** `wholeQueues` says that the export lists everything open in its queues, so that their flows belong in it too. */
  constructor(
    private readonly summary: DeadLetterSummary,
    private readonly wholeQueues: boolean,
  ) {
    if (wholeQueues) for (const { queue } of summary.queues) this.#findQueue(queue);
  }

  #findQueue(queue: string): QueueTotals {
    const totals = this.#queues.get(queue) ?? { queue, open: 0, closed: 0, oldest: null, "time unknown": 0 };
    this.#queues.set(queue, totals);
    return totals;
  }

  add({ queue, status, deadAt, firstSeenAt, cause, causeId, recurred, verdict }: DeadLetterItem): void {
    const { dueBefore } = this.summary;
    const waitingSince = (deadAt ?? firstSeenAt) as number;
    this.#all.listed++;
    if (isOpen(status)) this.#all.open++;
    if (isOpen(status) && waitingSince < dueBefore.unresolved) this.#all.unresolved++;
    if (status === "unclaimed" && waitingSince < dueBefore.unclaimed) this.#all.unclaimed++;

    const ofQueue = this.#findQueue(queue);
    ofQueue[isOpen(status) ? "open" : "closed"]++;
    if (deadAt === null) ofQueue["time unknown"]++;
    else ofQueue.oldest = Math.min(deadAt, ofQueue.oldest ?? deadAt);

    const recurrence = recurred && recurrenceLabel(recurred);
    const ofCause = this.#causes.get(causeId) ?? { cause, count: 0, recurrence, ...NO_VERDICTS };
    this.#causes.set(causeId, ofCause);
    ofCause.count++;
    ofCause[verdict]++;
  }

  toMarkdown(): string {
    const { listed, open, unclaimed, unresolved } = this.#all;
    const flows = new Map(this.summary.queues.map((row) => [row.queue, row]));
    const queues = Array.from(this.#queues.values(), (totals) => {
      const flow = flows.get(totals.queue);
      return {
        ...totals,
        oldest: toIsoTime(totals.oldest) ?? (totals["time unknown"] > 0 ? "unknown" : null),
        broker: flow?.source?.depth ?? null,
        "day's inflow": flow?.inflow ?? null,
        "first seen in the day, time unknown": flow?.undated.inflow ?? null,
        outflow: flow?.outflow ?? null,
      };
    });
    const causes = [...this.#causes.values()].sort((a, b) => b.count - a.count);
    return [
      `This file lists ${plural(listed, "dead letter")}, of which ${plural(open, "is", "are")} open. Overdue: ${formatCount(unclaimed)} unclaimed, ${formatCount(unresolved)} unresolved.\n`,
      `## Queues\n\n${toMarkdownTable(queues, [...QUEUE_COLUMNS, ...(this.wholeQueues ? FLOW_COLUMNS : [])], true)}`,
      `## Causes\n\n${toMarkdownTable(causes, ["cause", "count", ...VERDICTS, "recurrence"], true)}`,
    ].join("\n");
  }
}
