import type { ReactNode } from "react";
import { formatCount, formatDuration, formatShare, plural } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import type { Window } from "@/lib/queries/core/window";
import type { PredictedFigures } from "@/lib/queries/coverage/ignore-rule";
import type { Suspect } from "@/lib/queries/coverage/suspects";
import { HorizontalScroll } from "../horizontal-scroll";
import { Snippet } from "../snippet";
import { Time } from "../view/clock";
import { DrillDownLink } from "../view/link";

const COLUMNS: [name: string, format: (figures: PredictedFigures) => string][] = [
  ["Demand", ({ demand }) => formatCount(demand)],
  ["Useful", ({ usefulShare }) => formatShare(usefulShare)],
  ["Work", ({ workMs }) => formatDuration(workMs)],
  ["p99", ({ p99Ms }) => formatDuration(p99Ms)],
];

function SuspectView({ suspect, window }: { suspect: Suspect; window: Window }): ReactNode {
  const { name, behavesLike, evidence, rule, configuration, operations, before, after } = suspect;
  const from = suspect.window.from ?? window.from;
  const layer = rule && "to" in rule ? toLayerParameter(rule) : null;
  return (
    <li className="flex flex-col gap-2">
      <p className="break-words">
        <DrillDownLink window={{ from, to: window.to }} settings={{ name, layer }} className="link">
          {plural(operations, "operation")} named <code className="font-semibold">{name}</code>
        </DrillDownLink>{" "}
        behave like a {behavesLike}. {evidence}
      </p>
      <div className="grid grid-cols-1 items-start gap-x-6 gap-y-2 md:grid-cols-2">
        {configuration === null ? (
          <p className="text-muted">
            No rule can match only these, because <code>*</code> in a rule matches any text. Give them an{" "}
            <code>operation.name</code> with no <code>*</code>, and a rule will be shown here.
          </p>
        ) : (
          <Snippet label={`Rule for ${name}`} text={configuration} />
        )}
        <HorizontalScroll label={`The figures with and without ${name}`}>
          <table className="ledger">
            <thead>
              <tr>
                <th>
                  {from > window.from ? (
                    <>
                      Since <Time at={from} />
                    </>
                  ) : (
                    "This window"
                  )}
                </th>
                {COLUMNS.map(([column]) => (
                  <th key={column}>{column}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {Object.entries({ Now: before, "Without them": after }).map(([label, figures]) => (
                <tr key={label}>
                  <td>{label}</td>
                  {COLUMNS.map(([column, format]) => (
                    <td key={column} className={format(figures) === format(before) ? undefined : "font-semibold"}>
                      {format(figures)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </HorizontalScroll>
      </div>
    </li>
  );
}

export function Suspects({ suspects, window }: { suspects: Suspect[]; window: Window }): ReactNode {
  if (suspects.length === 0) return null;
  return (
    <div className="flex max-w-3xl flex-col gap-3">
      <div>
        <h2>Operations that may not be demand</h2>
        <p className="mt-1 text-muted">
          The spans cannot show whether anyone asked for these, so they are counted. If nobody did, add the rule to the
          configuration and run <code>goodput rebuild</code>. Goodput then no longer shows them or their failures.
        </p>
      </div>
      <ul className="flex flex-col gap-4">
        {suspects.map((suspect) => (
          <SuspectView key={suspect.configuration ?? suspect.name} suspect={suspect} window={window} />
        ))}
      </ul>
    </div>
  );
}
