import type { ReactNode } from "react";
import type { Forecast } from "@/lib/findings/forecast";
import { formatCount, formatDuration, formatLayer, formatRate, formatShare, makeAddressReader } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import { Definition } from "../definition";
import { LayerAddress } from "../layers/address";
import { ViewLink } from "../view/link";

const SHOWN = 5;

function Row({ forecast, address }: { forecast: Forecast; address: string | null }): ReactNode {
  const figures = {
    Arriving: formatRate(forecast.arrivalsPerSecond),
    Capacity: formatRate(forecast.capacityPerSecond),
    Utilisation: formatShare(forecast.utilisation),
    Backlog: formatCount(forecast.backlog),
    Oldest: formatDuration(forecast.oldestAgeMs),
  };
  return (
    <li className="flex flex-wrap items-center gap-x-8 gap-y-2 border-t py-2">
      <p className="min-w-0 flex-1 basis-80 break-words">
        <ViewLink to="/layers/detail" settings={{ layer: toLayerParameter(forecast) }} className="link">
          {formatLayer(forecast)}
        </ViewLink>
        <LayerAddress address={address} />
        {`: ${forecast.sentence}`}
      </p>
      <dl className="grid grid-cols-5 gap-x-3 max-sm:w-full sm:text-right">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name} className="sm:w-18">
            <dt className="text-muted text-xs">{name}</dt>
            <dd className="font-medium">{value}</dd>
          </div>
        ))}
      </dl>
    </li>
  );
}

export function Forecasts({ forecasts }: { forecasts: Forecast[] }): ReactNode {
  const readAddress = makeAddressReader(forecasts);
  return (
    forecasts.length > 0 && (
      <section aria-label="Forecast">
        <div className="mb-1.5 flex items-center gap-1.5">
          <h2>Forecast</h2>
          <Definition of="the forecast">
            Where each queue or saturated layer is heading if the last ten seconds of the window go on. Capacity is the
            rate at which a backlog is taken, or else workers over the mean work. The longest backlogs are shown.
          </Definition>
        </div>
        <ul>
          {forecasts.slice(0, SHOWN).map((forecast) => (
            <Row key={toLayerParameter(forecast)} forecast={forecast} address={readAddress(forecast)} />
          ))}
        </ul>
      </section>
    )
  );
}
