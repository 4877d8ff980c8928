import clsx from "clsx";
import type { ReactNode } from "react";
import { formatCount, formatShare, plural } from "@/lib/format";
import type { Window } from "@/lib/queries/core/window";
import type { Advice, Coverage, ServiceCoverage } from "@/lib/queries/coverage/coverage";
import type { IdProposal } from "@/lib/queries/coverage/id-proposals";
import type { ReusedId } from "@/lib/queries/coverage/reused-ids";
import type { Suspect } from "@/lib/queries/coverage/suspects";
import { Definition } from "../definition";
import { HorizontalScroll } from "../horizontal-scroll";
import { Snippet } from "../snippet";
import { EmptyWindow } from "../view/empty-window";
import { toOperationTarget } from "../view/href";
import { ViewLink } from "../view/link";
import { Toolbar } from "../view/toolbar";
import { Samplers } from "./samplers";
import { Suspects } from "./suspects";

const ADVICE: Record<Advice, [title: string, why: string, snippet?: string]> = {
  stopReusingIds: [
    "Give each operation an id of its own",
    "Separate requests that succeeded share these ids, so they count as retries of one operation. Demand is too low, and amplification is too high. An id must name one intent, such as one order, and not a user or a route.",
  ],
  declareRate: [
    "Your spans look sampled, so declare the rate",
    "Until you do, every count is too low, and an alert on a count fires too late. Add this to the configuration, and run goodput rebuild.",
  ],
  stopTailSampling: [
    "A tail sampler seems to be in front of Goodput",
    "Such a sampler usually keeps every error and few of the rest, so failures look far commoner than they are. No rate can correct that. Send Goodput every span, and let it forward a sample to your trace store. Until then, declare this.",
  ],
  stopSampling: [
    "Send Goodput its spans before they are sampled",
    "Counts are at best estimates, and a retry in another trace is usually lost. Goodput can take every span, and forward only the operations that matter to your trace store.",
  ],
  mapId: [
    "Name your operations with an attribute that you already send",
    "A retry that starts a new trace now counts as new demand. Add one of these to the configuration, and run goodput rebuild.",
  ],
  tagId: [
    "Set operation.id where each operation begins",
    "A retry that starts a new trace now counts as new demand. One attribute on one span joins them.",
    'span.setAttribute("operation.id", order.id);',
  ],
  stateDeadlines: [
    "Say when a result stops being useful",
    "Without deadlines, a result that came too late counts as useful, and no work shows as expired. Set operation.deadline, or give a default in the configuration.",
    'deadlines:\n  - { operation: "*", afterMs: 10000 }',
  ],
  instrumentCallees: [
    "Instrument the services that these call",
    "With only the caller's side of a call, a timeout stays uncertain. The callee's span would show how it ended.",
  ],
  declareSources: [
    "Say whether your sources are complete",
    "Not every sampler can be recognised, and keeping errors plus 1% of the rest turns 1% of failures into 50%. If nothing is sampled on the way here, say so in the configuration.",
    "sources:\n  default: complete",
  ],
};

const COLUMNS: [name: string, definition: string, read: (service: ServiceCoverage) => number | null, isShare?: true][] =
  [
    [
      "Received",
      "Spans that arrived, each time that they were sent. Span counts are by whole minutes, and ignore the filters.",
      (service) => service.received,
    ],
    ["Resent", "Spans that had arrived before. Each counts once.", (service) => service.resent],
    [
      "Refused",
      "Spans that were left out as invalid, by when they arrived. A whole request that is refused has no known service.",
      (service) => service.refused,
    ],
    [
      "Late",
      "Spans that arrived more than 30 seconds after they ended, and so revised the past.",
      (service) => service.late,
    ],
    ["Operations", "The operations in which it has a span.", (service) => service.operations],
    ["Tagged", "The share of those that have an operation.id.", (service) => service.taggedShare, true],
    ["With deadline", "The share of those that have a deadline.", (service) => service.deadlineShare, true],
    [
      "Both sides",
      "The share of its attempts that lack neither side. Databases and outside callers are not expected to report one.",
      (service) => service.bothSidesShare,
      true,
    ],
    [
      "Skewed",
      "Its attempts with a span that starts before its cause, so that two clocks disagree.",
      (service) => service.skewed,
    ],
  ];

function ProposalView({
  proposal: { key, example, services, traceShare, joins },
}: {
  proposal: IdProposal;
}): ReactNode {
  return (
    <li className="flex flex-col gap-2">
      <p className="break-words">
        <code className="font-semibold">{key}</code>, such as <code>{example}</code>, is on {formatShare(traceShare)} of
        the latest untagged traces, in {services.join(", ")}.
        {joins > 0 && ` It would join ${plural(joins, "retry", "retries")} among them.`}
      </p>
      <Snippet label={`Configuration for ${key}`} text={`attributes:\n  operation.id: ${JSON.stringify(key)}`} />
    </li>
  );
}

function ReusedIdView({ reused }: { reused: ReusedId }): ReactNode {
  const [path, settings] = toOperationTarget(reused);
  return (
    <li className="break-words">
      <ViewLink to={path} settings={settings} className="link font-semibold font-mono">
        {reused.id}
      </ViewLink>
      , under {reused.name}, is in {plural(reused.traces, "trace")} and counts as one operation of{" "}
      {plural(reused.attempts, "attempt")}.
    </li>
  );
}

export function CoveragePage({
  window,
  coverage: { services, moreServices, proposals, reusedIds, advice, samplers, commonShare },
  suspects,
}: {
  window: Window;
  coverage: Coverage;
  suspects: Suspect[];
}): ReactNode {
  const [title, why, snippet] = advice
    ? ADVICE[advice]
    : services.every(({ operations }) => operations === 0)
      ? [
          "Spans arrived, but no operation in this window matches",
          "Background work, such as probes and scrapes, is not demand. Advice needs at least one operation.",
        ]
      : [
          "Your telemetry has all that Goodput needs",
          "Most operations are tagged and have deadlines, and every source is declared complete.",
        ];
  return (
    <>
      <Toolbar window={window} />
      {services.length + reusedIds.length === 0 ? (
        <EmptyWindow window={window} level="h1" />
      ) : (
        <>
          <div className="flex max-w-3xl flex-col gap-3">
            <div>
              {advice && <p className="text-muted text-xs">The one change that would tell you most</p>}
              <h1 className="font-medium">{title}</h1>
              <p className="mt-1 text-muted">{why}</p>
            </div>
            {reusedIds.length > 0 && (
              <ul aria-label="Reused ids" className="flex flex-col gap-1">
                {reusedIds.map((reused) => (
                  <ReusedIdView key={JSON.stringify(reused)} reused={reused} />
                ))}
              </ul>
            )}
            {samplers.length > 0 && <Samplers samplers={samplers} commonShare={commonShare} />}
            {snippet && <Snippet label="What to add" text={snippet} />}
            {proposals.length > 0 && advice !== "mapId" && <h2>Attributes that behave like an operation id</h2>}
            {proposals.length > 0 && (
              <ul className="flex flex-col gap-4">
                {proposals.map((proposal) => (
                  <ProposalView key={proposal.key} proposal={proposal} />
                ))}
              </ul>
            )}
          </div>
          <Suspects suspects={suspects} window={window} />
          <HorizontalScroll label="Services">
            <table className="ledger">
              <thead>
                <tr>
                  <th>Service</th>
                  <th className="text">Source</th>
                  {COLUMNS.map(([name, definition]) => (
                    <th key={name}>
                      {name} <Definition of={name}>{definition}</Definition>
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {services.map((service) => (
                  <tr key={service.service}>
                    <td className="max-w-64 truncate">{service.service}</td>
                    <td className={clsx("text", service.completeness === "sampled" && "font-medium text-watch")}>
                      {service.completeness}
                      {service.keptShare !== null && `, ${formatShare(service.keptShare)} kept`}
                    </td>
                    {COLUMNS.map(([name, , read, isShare]) => (
                      <td key={name} className={clsx(!read(service) && "text-muted")}>
                        {isShare ? formatShare(read(service)) : formatCount(read(service) ?? 0)}
                      </td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </HorizontalScroll>
          {moreServices > 0 && <p className="text-muted">And {plural(moreServices, "quieter service")}.</p>}
        </>
      )}
    </>
  );
}
