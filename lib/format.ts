// How numbers and layers are written, on screen and in the terminal. An unknown value is a dash, never a zero.
import { groupBy } from "./collections";

export const UNKNOWN = "–";

const exact = new Intl.NumberFormat("en-US");
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3, notation: "compact" });

export const formatCount = (count: number): string => exact.format(count);

/** Rounds to three significant digits. */
export const formatNumber = (value: number | null): string =>
  value === null ? UNKNOWN : (Math.abs(value) < 10_000 ? rounded : compact).format(value);

/** Chooses the unit of time that keeps the rate readable. */
export function formatRate(perSecond: number | null): string {
  if (perSecond === null) return UNKNOWN;
  if (perSecond === 0 || perSecond >= 1) return `${formatNumber(perSecond)}/s`;
  return perSecond * 60 >= 1 ? `${formatNumber(perSecond * 60)}/min` : `${formatNumber(perSecond * 3600)}/h`;
}

export const formatTimes = (factor: number | null): string =>
  factor === null ? UNKNOWN : `${factor < 10 ? factor.toFixed(2) : formatNumber(factor)}×`;

/** A share above 0 is never rounded to 0%, and a share below 1 is never rounded to 100%. */
export function formatShare(share: number | null): string {
  if (share === null) return UNKNOWN;
  if (share > 0 && share < 0.001) return "<0.1%";
  return share > 0.999 && share < 1 ? ">99.9%" : `${rounded.format(Math.round(share * 1000) / 10)}%`;
}

const DURATION_UNITS: [string, number][] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
];

export function formatDuration(ms: number | null): string {
  if (ms === null) return UNKNOWN;
  const [unit, size] = DURATION_UNITS.find(([, each]) => Math.abs(ms) >= each) ?? ["ms", 1];
  return `${formatNumber(ms / size)}\u00a0${unit}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${formatNumber(bytes / 1000 ** power)}\u00a0${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** `to` identifies the callee in filters and rules, and is often an address. `callee` is the name to show. */
export interface NamedLayer {
  from: string | null;
  to: string;
  callee: string;
}

export const formatLayer = ({ from, callee }: NamedLayer): string =>
  from === null ? `→ ${callee}` : `${from} → ${callee}`;

/** Returns the address that a layer's calls go to, or null if they give none or the callee's name shows it already. */
export const findAddress = ({ from, to, callee }: NamedLayer): string | null =>
  to === from || callee.toLowerCase() === to.toLowerCase() || callee.endsWith(` at ${to}`) ? null : to;

/** Returns a function that gives a layer's address only if another of `layers` is written the same way. */
export function makeAddressReader(layers: NamedLayer[]): (layer: NamedLayer) => string | null {
  const byText = groupBy(layers, formatLayer);
  return (layer) => (byText.get(formatLayer(layer))?.some(({ to }) => to !== layer.to) ? findAddress(layer) : null);
}

/** Returns a function that writes a layer in plain text, with its address where that tells it from the other layers. */
export function makeLayerFormatter(layers: NamedLayer[]): (layer: NamedLayer) => string {
  const readAddress = makeAddressReader(layers);
  return (layer) => [formatLayer(layer), readAddress(layer) ?? []].flat().join(" at ");
}

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${formatCount(count)} ${count === 1 ? noun : nouns}`;

export const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
