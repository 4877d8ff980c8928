// Reads who sent a request, and what it asked for, from stored SERVER spans. The ledger keeps neither.
import { isPlaceholder } from "../../ledger/facts/placeholders";
import type { Vocabulary } from "../../ledger/facts/vocabulary";
import { HashCache } from "../../spans/hash";
import { Scanner } from "../../spans/scan";
import { Unpacker } from "../../spans/unpacker";
import { unpackBlock } from "../../store/journal/blocks";
import type { Block } from "../../store/journal/journal";
import { parseAddress } from "./addresses";

/** Times are epoch microseconds. `user` and `address` are only compared, and never shown. */
export interface ReceivedRequest {
  traceId: string;
  /** The id is packed: see `unpackId`. */
  spanId: string;
  start: number;
  end: number;
  service: string;
  /** The method, path and query. It is empty if the span has no path. */
  target: string;
  user: string;
  address: string;
  /** True if the address is the other end of the connection, so no proxy has named a client behind it. */
  isPeer: boolean;
  agent: string;
}

const USER_KEYS = ["enduser.id", "user.id", "session.id", "enduser.pseudo.id"];
const NO_USER = /^(?:anonymous(?:user)?|guest)$/i;
/** Some instrumentations put the peer in `client.address`, so a captured header comes first. */
const CLIENT_KEYS = [
  "http.request.header.x-forwarded-for",
  "http.request.header.x_forwarded_for",
  "client.address",
  "http.client_ip",
];
const PEER_KEYS = ["network.peer.address", "net.sock.peer.addr", "net.peer.ip"];

const listKeys = (vocabulary: Vocabulary) => ({
  user: USER_KEYS,
  client: CLIENT_KEYS,
  peer: PEER_KEYS,
  agent: vocabulary.listKeys("user_agent.original"),
  method: [...vocabulary.listKeys("http.request.method"), ...vocabulary.listKeys("http.method")],
  url: vocabulary.listKeys("url.full"),
  path: vocabulary.listKeys("url.path"),
  query: vocabulary.listKeys("url.query"),
  rpc: vocabulary.listKeys("rpc.system.name"),
  service: vocabulary.listKeys("service.name"),
});

type RequestField = keyof ReturnType<typeof listKeys>;

/** Says where the values are in every span with one signature. */
interface RequestPlan {
  isServer: boolean;
  name: string;
  slots: Record<RequestField, number | undefined>;
}

/** Only the first span with each signature is decoded, so a span that is not wanted costs very little. */
export class RequestReader {
  readonly #spans = new Unpacker();
  readonly #plans = new HashCache<RequestPlan>(12);
  readonly #keys: Record<RequestField, string[]>;
  readonly #scanner: Scanner;
  #plan!: RequestPlan;

  constructor(vocabulary: Vocabulary) {
    this.#keys = listKeys(vocabulary);
    const watched = [...new Set(Object.values(this.#keys).flat())].map((key) => ({ key, steady: false }));
    this.#scanner = new Scanner(this.#spans, watched);
  }

  /**
   * Calls `visit` for each SERVER span that `wants` accepts, and returns the number of spans in the block. While `visit`
   * runs, the reader describes that span.
   */
  walk(block: Block, wants: (span: Unpacker) => boolean, visit: (span: Unpacker) => void): number {
    let count = 0;
    this.#spans.walk(unpackBlock(block), () => {
      count++;
      if (!wants(this.#spans)) return;
      this.#scanner.scan();
      const { a, b } = this.#scanner.signature;
      this.#plan = this.#plans.get(a, b) ?? this.#plans.set(a, b, this.#makePlan());
      if (this.#plan.isServer) visit(this.#spans);
    });
    return count;
  }

  get service(): string {
    return this.#readText("service");
  }

  get user(): string {
    const user = this.#readText("user");
    return user === "" || isPlaceholder(user) || NO_USER.test(user) ? "" : user;
  }

  get address(): string {
    return parseAddress(this.#readText("client")) || parseAddress(this.#readText("peer"));
  }

  read(): ReceivedRequest {
    const { traceId, spanId, start, end } = this.#spans;
    const { service, user, address } = this;
    const isPeer = address === parseAddress(this.#readText("peer"));
    const agent = this.#readText("agent");
    return { traceId, spanId, start, end, service, target: this.#readTarget(), user, address, isPeer, agent };
  }

  /** The host is left out, because another replica may receive the resubmit. */
  #readTarget(): string {
    const url = this.#readText("url").replace(/^\w+:\/\/[^/]*/, "") || this.#readText("path");
    if (url === "") return this.#plan.slots.rpc === undefined ? "" : this.#plan.name;
    return `${this.#readText("method")} ${url} ${this.#readText("query")}`;
  }

  #readText(field: RequestField): string {
    const slot = this.#plan.slots[field];
    return slot === undefined ? "" : String(this.#scanner.value(slot) ?? "");
  }

  #makePlan(): RequestPlan {
    const { kind, name } = this.#spans.decode();
    const slots = Object.entries(this.#keys).map(([field, keys]) => {
      const found = keys.map((key) => this.#scanner.findSlot(key, field === "service" ? "resource" : "span"));
      return [field, found.find((slot) => slot !== undefined)];
    });
    return { isServer: kind === "server", name, slots: Object.fromEntries(slots) };
  }
}
