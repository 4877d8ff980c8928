import type { ReactNode } from "react";
import { plural } from "@/lib/format";
import type { SamplingEvidence } from "@/lib/queries/coverage/samplers";
import { Snippet } from "../snippet";

const SHOWN = 5;

const writeRate = (share: number | null): string =>
  share === null ? "sampled" : `${Number((100 * share).toPrecision(3))}%`;

/** Shows why the spans look sampled, and the configuration that declares it. */
export function Samplers({ samplers, commonShare }: SamplingEvidence): ReactNode {
  const services = samplers.map(({ service, keptShare }) => `    ${JSON.stringify(service)}: ${writeRate(keptShare)}`);
  const declared = commonShare === null ? ["  services:", ...services] : [`  default: ${writeRate(commonShare)}`];
  return (
    <>
      <ul aria-label="Samplers" className="flex flex-col gap-1 break-words">
        {samplers.slice(0, SHOWN).map(({ service, by, keptShare, traces }) => (
          <li key={service}>
            The ids of the latest {plural(traces, "trace")} that begin in <b className="font-semibold">{service}</b> fit{" "}
            {by === "head" ? `a head sampler that keeps ${writeRate(keptShare)}` : "the Collector's tail sampler"}.
          </li>
        ))}
        {samplers.length > SHOWN && (
          <li className="text-muted">And {plural(samplers.length - SHOWN, "more service")}.</li>
        )}
      </ul>
      <Snippet label="Sampling to declare" text={["sources:", ...declared].join("\n")} />
    </>
  );
}
