// Decides whether many users are behind one sender, as they are behind a load balancer, a proxy or a NAT.
import { isLoopback, isPrivate } from "./addresses";
import type { ReceivedRequest } from "./request-reader";
import { MOST_REQUESTS, type SenderTraffic } from "./traffic";

/** A household has a few people and devices, and their user agents keep most of them apart. */
const MOST_CLIENTS = 3;
const LARGE_SHARE = 0.2;
/** With fewer requests than this, one user of a quiet service can have a large share. */
const FEWEST_FOR_SHARE = 20;

/** This needs no traffic: a request from loopback came through a proxy or a sidecar, or from a load test. */
export const isAlwaysShared = ({ user, address }: ReceivedRequest): boolean => user === "" && isLoopback(address);

export function isShared(request: ReceivedRequest, { own, total }: SenderTraffic): boolean {
  if (own.length > MOST_REQUESTS) return true;
  const countDistinct = (field: "user" | "agent"): number =>
    new Set(own.map((each) => each[field]).filter(Boolean)).size;
  if (countDistinct("agent") > MOST_CLIENTS || countDistinct("user") > MOST_CLIENTS) return true;
  if (request.user) return false;
  // A load balancer connects from a private address, so such a peer is not given the benefit of the doubt.
  const mayBeProxy = request.isPeer && isPrivate(request.address);
  return own.length >= LARGE_SHARE * total && (mayBeProxy || own.length >= FEWEST_FOR_SHARE);
}
