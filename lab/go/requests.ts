import type { UserRequest } from "../harness/users";
import type { GoService } from "./services";

/** Makes the request of a user who asks about, or sends, the thing with this id. */
type MakeRequest = (id: number) => UserRequest;

export const get =
  ({ url }: GoService, route: string, headers?: Record<string, string>): MakeRequest =>
  (id) => ({ name: `GET ${route}`, url: url + route.replace("{id}", String(id)), headers });

export const post =
  ({ url }: GoService, route: string): MakeRequest =>
  (id) => ({ name: `POST ${route}`, url: url + route, body: { id } });

/** Users take the kinds of request in turn. Each kind gets the ids 0, 1, 2 and so on. */
export const mix =
  (...kinds: MakeRequest[]): MakeRequest =>
  (index) =>
    (kinds[index % kinds.length] as MakeRequest)(Math.floor(index / kinds.length));
