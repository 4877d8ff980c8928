import type { UserRequest } from "../harness/users";

/** Makes the request of a user who asks about, or sends, the thing with this id. */
export type MakeRequest = (id: number) => UserRequest;

export const get =
  ({ url }: { url: string }, route: string, headers?: Record<string, string>): MakeRequest =>
  (id) => ({ name: `GET ${route}`, url: url + route.replace("{id}", String(id)), headers });

export const post =
  ({ url }: { url: string }, route: string): MakeRequest =>
  (id) => ({ name: `POST ${route}`, url: url + route, body: { id } });

/** Users take the kinds of request in turn. Each kind gets the ids 0, 1, 2 and so on. */
export const mix =
  (...kinds: MakeRequest[]): MakeRequest =>
  (index) =>
    (kinds[index % kinds.length] as MakeRequest)(Math.floor(index / kinds.length));
