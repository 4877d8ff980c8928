"use client";

import clsx from "clsx";
import { CircleCheck, OctagonAlert, TriangleAlert } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { Headline, Phrase } from "@/lib/findings/headline/evidence";
import { formatLayer } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import type { Window } from "@/lib/queries/core/window";
import { Time } from "../view/clock";
import { DrillDownLink, ViewLink } from "../view/link";

const TONES = {
  calm: { Icon: CircleCheck, label: "Calm", className: "text-muted" },
  watch: { Icon: TriangleAlert, label: "Worth a look", className: "text-watch" },
  harm: { Icon: OctagonAlert, label: "Harm", className: "text-harm" },
};

function Words({ phrase, window }: { phrase: Phrase; window: Window }): ReactNode {
  if (typeof phrase === "string") return phrase;
  if ("time" in phrase)
    return (
      <Time
        at={phrase.time}
        precision={window.stepMs < 60_000 ? "second" : "minute"}
        dated={window.to - window.from > 86_400_000}
      />
    );
  return (
    <ViewLink to="/layers/detail" settings={{ layer: toLayerParameter(phrase) }} className="link">
      {formatLayer(phrase)}
    </ViewLink>
  );
}

export function HeadlineView({
  headline: { tone, phrases, episode },
  window,
  children,
}: {
  headline: Headline;
  window: Window;
  children: ReactNode;
}): ReactNode {
  const { Icon, label, className } = TONES[tone];
  const period = episode ?? window;
  return (
    <div className="flex gap-2.5">
      <Icon role="img" aria-label={label} className={clsx("mt-1 size-5 shrink-0", className)} />
      <div className="min-w-0 grow">
        <h1 className="break-words font-medium text-lg leading-7 sm:text-xl">
          {phrases.map((phrase, at) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: phrases have nothing but their order
            <Fragment key={at}>
              <Words phrase={phrase} window={window} />
            </Fragment>
          ))}
        </h1>
        <p className="mt-1 flex flex-wrap gap-x-4">
          <DrillDownLink window={period} settings={{ sort: "attempts" }} className="link">
            Operations with the most attempts
          </DrillDownLink>
          <ViewLink to="/compare" settings={{ from: period.from, to: period.to }} className="link">
            What sets the wasted attempts apart
          </ViewLink>
          {children}
        </p>
      </div>
    </div>
  );
}
