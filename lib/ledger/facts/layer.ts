import { Hash } from "../../spans/hash";

export interface Layer {
  from: string | null;
  to: string;
  /** Identifies the layer, and is how it is stored. */
  text: string;
  hash: number;
}

export function makeLayer(from: string | null, to: string): Layer {
  const text = JSON.stringify([from, to]);
  return { from, to, text, hash: new Hash().reset().text(text).bits48 };
}

export const parseLayerText = (text: string): Layer => makeLayer(...(JSON.parse(text) as [string | null, string]));

/** How a layer is written in a URL: `shop>payments`, or `>shop` when it has no caller. */
export const toLayerParameter = ({ from, to }: Pick<Layer, "from" | "to">): string =>
  `${(from ?? "").replace(/[%>]/g, encodeURIComponent)}>${to}`;

export function parseLayerParameter(parameter: string): Layer | undefined {
  const [, from, to] = /^([^>]*)>(.+)$/s.exec(parameter) ?? [];
  return to === undefined ? undefined : makeLayer(from?.replace(/%25|%3E/g, decodeURIComponent) || null, to);
}
