import { Hash } from "../spans/hash";

export interface Layer {
  from: string | null;
  to: string;
  /** Identifies the layer, and is how it is stored. */
  text: string;
  hash: number;
}

export function layerOf(from: string | null, to: string): Layer {
  const text = JSON.stringify([from, to]);
  return { from, to, text, hash: new Hash().reset().text(text).bits48 };
}

export const layerOfText = (text: string): Layer => layerOf(...(JSON.parse(text) as [string | null, string]));
