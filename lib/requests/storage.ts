import { randomUUID } from "node:crypto";
import { z } from "zod";
import { BadQuestionError, PARAMETERS, SIGNED, selected } from "../queries/core/parameters";
import { EXACT_MS, queryTimeResolution } from "../queries/core/time-resolution";
import { GO_AHEAD } from "../retention/hold";
import { queryStorage } from "../retention/storage";
import { readSealing, toHeldRemoval } from "../store/sealing/state";
import { body, found, request } from "./request";

const { from, to } = PARAMETERS.selection.shape;

export const STORAGE_REQUESTS = {
  storage: request("GET /api/storage", "Size, retention and pins", z.object({}), ({ store }, _, now) =>
    queryStorage(store, now),
  ),
  goAhead: request(
    "POST /api/storage/go-ahead",
    "Let retention remove what it is holding back",
    body({ hold: z.string().optional(), ...SIGNED }),
    async ({ store }, { hold, actor, note }, now) => {
      const held = toHeldRemoval(await readSealing(store));
      if (!held) throw new BadQuestionError("retention is holding nothing back");
      if (hold !== undefined && hold !== held.id)
        throw new BadQuestionError(`what is held back has changed since you looked. ${held.what}`);
      await store.records.commit([GO_AHEAD.put({ id: "latest", hold: held.id, actor, note, at: now })]);
      return held;
    },
  ),
  pin: request(
    "POST /api/pins",
    "Keep a window's spans",
    body({ from: from.unwrap(), to: to.unwrap(), ...SIGNED }),
    async ({ store }, { actor, note, ...times }, now) => {
      const window = selected(times, now) as { from: number; to: number };
      if (![window.from, window.to].every(Number.isFinite)) throw new BadQuestionError("that time is too large");
      if ((await queryTimeResolution(store, window)) > EXACT_MS)
        throw new BadQuestionError("some of this window's spans are gone already: pin a later one");
      const pin = { id: randomUUID(), from: window.from, to: window.to, at: now, actor, note };
      await store.pins.add(pin);
      return pin;
    },
  ),
  unpin: request(
    "POST /api/pins/:id",
    "Unpin a window",
    body({ id: z.string(), ...SIGNED }),
    async ({ store }, { id }) => {
      const pin = found(await store.pins.find(id), `pin ${id}`);
      await store.pins.remove(id);
      return pin;
    },
  ),
};
