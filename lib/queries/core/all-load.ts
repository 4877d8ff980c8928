import { DIMENSIONS } from "../../ledger/dimensions";
import type { Selection } from "./selection";

/** Removes the filters that divide one system's load. The environment stays, because it tells systems apart. */
export const selectAllLoad = ({ from, to, environment, estimated }: Selection): Selection => ({
  from,
  to,
  environment,
  estimated,
});

export const dividesLoad = (selection: Selection): boolean =>
  DIMENSIONS.some((dimension) => selection[dimension] !== selectAllLoad(selection)[dimension]);
