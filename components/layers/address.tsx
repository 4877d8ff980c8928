import type { ReactNode } from "react";

/** Shows a layer's address after the layer's name. */
export const LayerAddress = ({ address }: { address: string | null }): ReactNode =>
  address !== null && <span className="font-normal text-muted text-xs"> {address}</span>;
