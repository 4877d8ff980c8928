// The load generator. It is not traced, and it counts what its users saw.

import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import type { RequestCounts, TruthCounter } from "./truth";

export interface UserRequest {
  /** The name under which the truth counts the request, such as `GET /orders/:id`. */
  name: string;
  url: string;
  /** A request with a body is a POST of JSON. */
  body?: object;
  headers?: Record<string, string>;
  /** Says whether the user got what the service meant to give. By default, see `isMeantAnswer`. */
  accepts?(status: number, body: string): boolean;
}

export interface Traffic {
  seconds: number;
  perSecond: number;
  /** Makes the request of user number `index`. Each user sends one request, and maybe sends it again. */
  makeRequest(index: number): UserRequest;
  /** How long a user waits before hanging up. The default is 30 s. */
  patienceMs?: number;
  /** How often a user tries in all. The default is 1. */
  tries?: number;
}

export type UserHabits = Omit<Traffic, "seconds" | "perSecond">;

const PAUSE_BEFORE_RESUBMIT_MS = 500;

const isMeantAnswer = (status: number): boolean => status < 500 && status !== 408 && status !== 429;

/** Sends one request on a connection of its own. */
export async function send(
  { url, body, headers, accepts = isMeantAnswer }: Omit<UserRequest, "name">,
  patienceMs: number,
): Promise<keyof RequestCounts> {
  const signal = AbortSignal.timeout(patienceMs);
  const allHeaders = { ...(body && { "content-type": "application/json" }), ...headers };
  const sending = request(url, { method: body ? "POST" : "GET", headers: allHeaders, agent: false, signal });
  try {
    const [response] = (await once(sending.end(body && JSON.stringify(body)), "response")) as [IncomingMessage];
    return accepts(response.statusCode as number, await text(response)) ? "answered" : "failed";
  } catch {
    return signal.aborted ? "hungUp" : "lost";
  }
}

/** Each user has an address of their own from a range for documentation, as a load balancer would forward it. */
const describeUser = (index: number): Record<string, string> => ({
  "x-forwarded-for": `198.51.100.${1 + (index % 250)}`,
  "user-agent": "Mozilla/5.0 (lab)",
});

export async function actAsUser(traffic: UserHabits, index: number, counter: TruthCounter): Promise<void> {
  const { makeRequest, patienceMs = 30_000, tries = 1 } = traffic;
  const { name, headers, ...rest } = makeRequest(index);
  for (let tried = 1; ; tried++) {
    const sentAt = Date.now();
    const ending = await send({ ...rest, headers: { ...describeUser(index), ...headers } }, patienceMs);
    counter.countRequest(name, ending, sentAt);
    if (ending === "answered" || tried === tries) return;
    await setTimeout(PAUSE_BEFORE_RESUBMIT_MS);
    counter.truth.resubmits++;
  }
}

/** Users arrive at a steady rate, however slowly the service answers. */
export async function sendTraffic(traffic: Traffic, firstIndex: number, counter: TruthCounter): Promise<void> {
  await Promise.all(
    Array.from({ length: traffic.seconds * traffic.perSecond }, async (_, at) => {
      await setTimeout((1000 * at) / traffic.perSecond);
      await actAsUser(traffic, firstIndex + at, counter);
    }),
  );
}
