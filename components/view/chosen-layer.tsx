"use client";

import { createContext, type ReactNode } from "react";
import type { NamedLayer } from "@/lib/format";

/** The layer that the page is filtered by. The URL has only its address, so the server supplies the callee's name. */
export const ChosenLayerContext = createContext<NamedLayer | undefined>(undefined);

export const ChosenLayerProvider = ({
  layer,
  children,
}: {
  layer: NamedLayer | undefined;
  children: ReactNode;
}): ReactNode => <ChosenLayerContext value={layer}>{children}</ChosenLayerContext>;
