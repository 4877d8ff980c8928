"use client";

import { ZoomOut } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, use } from "react";
import { formatDuration, formatLayer, makeAddressReader } from "@/lib/format";
import { DIMENSIONS } from "@/lib/ledger/dimensions";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import type { Breakdown } from "@/lib/queries/core/breakdown";
import type { Window } from "@/lib/queries/core/window";
import type { Layers } from "@/lib/queries/layers/layers";
import { useShortcut } from "../shell/keys";
import { WarningBanner } from "../warning-banner";
import { ChosenLayerContext } from "./chosen-layer";
import { useClock } from "./clock";
import { type FilterChoice, FilterPicker } from "./filter-picker";
import { buildHref } from "./href";
import { LiveSwitch, type Staleness, StaleText } from "./live";
import { toWindowSettings, useSettings } from "./settings";
import { describePeriod, describeRolling, TimePicker } from "./time-picker";

const MAX_CHOICES = 200;

function ZoomOutButton({ window: { from, to, now } }: { window: Window }): ReactNode {
  const { navigate } = useSettings();
  const half = (to - from) / 2;
  const zoomOut = (): void =>
    navigate(
      to + half >= now
        ? { from: `now-${Math.ceil((now - from + half) / 1000)}s`, to: null }
        : toWindowSettings(from - half, to + half),
    );
  useShortcut("zoomOut", zoomOut);
  useShortcut("earlier", () => navigate(toWindowSettings(from - half, to - half)));
  useShortcut("later", () => navigate(toWindowSettings(from + half, to + half)));
  return (
    <button type="button" className="control px-2" aria-label="Zoom out" title="Zoom out" onClick={zoomOut}>
      <ZoomOut aria-hidden className="size-4" />
    </button>
  );
}

function listLayerChoices({ layers }: Layers): FilterChoice[] {
  const readAddress = makeAddressReader(layers);
  return layers.map((row) => ({
    name: toLayerParameter(row),
    label: formatLayer(row),
    detail: readAddress(row),
    keywords: [formatLayer({ ...row, callee: row.to }), ...row.callees.map(({ name }) => name)],
    count: row.attempts,
  }));
}

interface ToolbarProps {
  /** The window that the page shows, or null for all time. */
  window: Window | null;
  /** Only a page that updates by itself passes this. Null means that the page is up to date. */
  stale?: Staleness | null;
  children?: ReactNode;
}

/** The controls for the window and the filters, which every page shares. */
export function Toolbar({ window, stale, children }: ToolbarProps): ReactNode {
  const clock = useClock();
  const current = useSearchParams();
  const { settings, navigate } = useSettings();
  const layer = use(ChosenLayerContext);
  const choiceSettings = { from: window?.from, to: window?.to, layer: null, limit: MAX_CHOICES, estimated: "true" };
  const isRolling =
    window?.rolling && window.to >= window.now && (settings.from?.startsWith("now") ?? settings.to === null);

  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-x-1.5 gap-y-2">
        <TimePicker
          label={!window ? "All time" : isRolling ? describeRolling(window) : describePeriod(window, clock)}
          period={window}
          onPick={(from, to) => navigate({ from, to })}
        />
        {window && <ZoomOutButton window={window} />}
        {window && stale !== undefined && <LiveSwitch stale={stale} rolling={window.rolling} />}
        {children}
        <div className="flex min-w-0 flex-wrap items-center gap-x-0.5 gap-y-1 max-sm:w-full max-sm:text-xs sm:ml-2 sm:gap-x-1">
          {DIMENSIONS.map((by) => (
            <FilterPicker<Breakdown>
              key={by}
              name={by}
              chosen={settings[by]}
              choices={{
                url: buildHref("/api/breakdown", { ...choiceSettings, by }, current),
                read: ({ values }) =>
                  values.flatMap(({ value, demand }) => (value === null ? [] : { name: value, count: demand })),
                more: ({ other }) => other?.values ?? 0,
              }}
              onChoose={(value) => navigate({ [by]: value })}
            />
          ))}
          <FilterPicker<Layers>
            name="layer"
            chosen={layer ? formatLayer(layer) : null}
            choices={{
              url: buildHref("/api/layers", choiceSettings, current),
              read: listLayerChoices,
              more: ({ other }) => other?.layers ?? 0,
            }}
            onChoose={(value) => navigate({ layer: value })}
          />
        </div>
      </div>{" "}
      {window && window.resolutionMs > 1000 && (
        <WarningBanner>
          Some of this window is sealed. Its totals are exact, in steps of {formatDuration(window.resolutionMs)}, but
          its spans are gone, and lists show only the operations that were kept.
        </WarningBanner>
      )}
      {stale && (
        <div role="status">
          <WarningBanner>
            <StaleText {...stale} />
          </WarningBanner>
        </div>
      )}
    </div>
  );
}
