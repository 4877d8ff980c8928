import { randomUUID } from "node:crypto";
import { z } from "zod";
import { queryForwarding } from "../forwarding/status";
import { ACTOR_AND_NOTE, BadRequestError, PARAMETERS, toSelection } from "../queries/core/parameters";
import { EXACT_MS, queryTimeResolution } from "../queries/core/time-resolution";
import { GO_AHEAD } from "../retention/hold";
import { queryStorage } from "../retention/storage";
import { readSealing, toHeldRemoval } from "../store/sealing/state";
import { bodySchema, defineRequest, requireFound } from "./request";

const { from, to } = PARAMETERS.selection.shape;

export const STORAGE_REQUESTS = {
  storage: defineRequest("GET /api/storage", "Size, retention and pins", z.object({}), ({ store }, _, now) =>
    queryStorage(store, now),
  ),
  forwarding: defineRequest(
    "GET /api/forwarding",
    "The lag, failures and savings of each destination",
    z.object({}),
    ({ store, config }, _, now) => queryForwarding(store, config, now),
  ),
  goAhead: defineRequest(
    "POST /api/storage/go-ahead",
    "Let retention remove what it is holding back",
    bodySchema({ hold: z.string().optional(), ...ACTOR_AND_NOTE }),
    async ({ store }, { hold, actor, note }, now) => {
      const held = toHeldRemoval(await readSealing(store));
      if (!held) throw new BadRequestError("retention is holding nothing back");
      if (hold !== undefined && hold !== held.id)
        throw new BadRequestError(`what is held back has changed since you looked. ${held.what}`);
      await store.records.commit([GO_AHEAD.put({ id: "latest", hold: held.id, actor, note, at: now })]);
      return held;
    },
  ),
  pin: defineRequest(
    "POST /api/pins",
    "Keep a window's spans",
    bodySchema({ from: from.unwrap(), to: to.unwrap(), ...ACTOR_AND_NOTE }),
    async ({ store }, { actor, note, ...times }, now) => {
      const window = toSelection(times, now) as { from: number; to: number };
      if (![window.from, window.to].every(Number.isFinite)) throw new BadRequestError("that time is too large");
      if ((await queryTimeResolution(store, window)) > EXACT_MS)
        throw new BadRequestError("some of this window's spans are gone already: pin a later one");
      const pin = { id: randomUUID(), from: window.from, to: window.to, at: now, actor, note };
      await store.pins.add(pin);
      return pin;
    },
  ),
  unpin: defineRequest(
    "POST /api/pins/:id",
    "Unpin a window",
    bodySchema({ id: z.string(), ...ACTOR_AND_NOTE }),
    async ({ store }, { id }) => {
      const pin = requireFound(await store.pins.find(id), `pin ${id}`);
      await store.pins.remove(id);
      return pin;
    },
  ),
};
