import { Hash } from "../../spans/hash";

/** A caller and a callee. `from` is null when the caller is not known. */
export interface Layer {
  from: string | null;
  to: string;
  /** This text identifies the layer, and is its stored form. */
  text: string;
  hash: number;
}

export function makeLayer(from: string | null, to: string): Layer {
  const text = JSON.stringify([from, to]);
  return { from, to, text, hash: new Hash().reset().text(text).bits48 };
}

export const parseLayerText = (text: string): Layer => makeLayer(...(JSON.parse(text) as [string | null, string]));

/** Writes a layer for a URL: `shop>payments`, or `>shop` when the layer has no caller. */
export const toLayerParameter = ({ from, to }: Pick<Layer, "from" | "to">): string =>
  `${(from ?? "").replace(/[%>]/g, encodeURIComponent)}>${to}`;

export function parseLayerParameter(parameter: string): Layer | undefined {
  const [, from, to] = /^([^>]*)>(.+)$/s.exec(parameter) ?? [];
  return to === undefined ? undefined : makeLayer(from?.replace(/%25|%3E/g, decodeURIComponent) || null, to);
}
