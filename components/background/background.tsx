import clsx from "clsx";
import type { ReactNode } from "react";
import { formatCount, formatDuration, plural } from "@/lib/format";
import { KIND_WORDS } from "@/lib/queries/core/background-kinds";
import type { Window } from "@/lib/queries/core/window";
import type { Background, BackgroundCounts } from "@/lib/queries/overview/background";
import { writeBackgroundSentence } from "@/lib/queries/overview/background-sentence";
import { Definition } from "../definition";
import { HorizontalScroll } from "../horizontal-scroll";
import type { LinkSettings } from "../view/href";
import { DrillDownLink } from "../view/link";

/** Without a `filter`, no list holds exactly these runs, so the figures are not links. */
function Figures({
  counts: { runs, failures, attempts, workMs },
  window,
  filter,
}: {
  counts: BackgroundCounts;
  window: Window;
  filter?: LinkSettings;
}): ReactNode {
  const renderCell = (text: string, behind: LinkSettings | undefined, className?: string): ReactNode => (
    <td className={className}>
      {filter && behind ? (
        <DrillDownLink window={window} settings={{ ...filter, ...behind }}>
          {text}
        </DrillDownLink>
      ) : (
        text
      )}
    </td>
  );
  return (
    <>
      {renderCell(formatCount(runs), {})}
      {failures > 0
        ? renderCell(formatCount(failures), { outcome: "failed" }, "font-semibold text-harm")
        : renderCell("0", undefined, "text-muted")}
      {renderCell(formatCount(attempts), { sort: "attempts" }, "max-sm:hidden")}
      {renderCell(formatDuration(workMs), { sort: "work" })}
    </>
  );
}

/** The overview's section on the work that is not demand. It shows nothing if there was no such work. */
export function BackgroundWork({ background, window }: { background: Background | null; window: Window }): ReactNode {
  if (!background?.runs) return null;
  const { sources, other } = background;
  return (
    <div className="flex flex-col gap-1">
      <h2>
        Background work{" "}
        <Definition of="Background work">
          Work that no user asked for, such as a health check or a poller's query. It is in none of the other figures.
        </Definition>
      </h2>
      <p className="max-w-4xl text-muted">
        {writeBackgroundSentence(background).map((phrase) =>
          typeof phrase === "string" ? (
            phrase
          ) : (
            <DrillDownLink
              key={`${phrase.kind} ${phrase.failed}`}
              window={window}
              settings={{ background: phrase.kind, outcome: phrase.failed ? "failed" : null }}
              className={clsx(
                "underline decoration-current/30 underline-offset-2 hover:decoration-current",
                phrase.failed ? "font-semibold text-harm" : "text-ink",
              )}
            >
              {phrase.text}
            </DrillDownLink>
          ),
        )}
      </p>
      <HorizontalScroll label="Background work">
        <table className="ledger">
          <thead>
            <tr>
              <th>Name</th>
              <th className="text max-sm:hidden">Service</th>
              <th className="text max-sm:hidden">Kind</th>
              <th>Runs</th>
              <th>Failed</th>
              <th className="max-sm:hidden">Attempts</th>
              <th>Work</th>
            </tr>
          </thead>
          <tbody>
            {sources.map(({ kind, service, name, ...counts }) => (
              <tr key={JSON.stringify([kind, service, name])}>
                <td className="max-w-44 truncate sm:max-w-80" title={name}>
                  {name}
                  <div className="truncate text-muted text-xs sm:hidden">
                    {KIND_WORDS[kind].label} in {service}
                  </div>
                </td>
                <td className="text max-w-48 truncate max-sm:hidden">{service}</td>
                <td className="text text-muted max-sm:hidden" title={KIND_WORDS[kind].why}>
                  {KIND_WORDS[kind].label}
                </td>
                <Figures counts={counts} window={window} filter={{ background: kind, service, name }} />
              </tr>
            ))}
            {other && (
              <tr className="text-muted">
                <td>{plural(other.sources, "other")}</td>
                <td colSpan={2} className="max-sm:hidden" />
                <Figures counts={other} window={window} />
              </tr>
            )}
          </tbody>
        </table>
      </HorizontalScroll>
    </div>
  );
}
