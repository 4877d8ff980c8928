import { groupBy } from "../../lib/collections";
import type { Letter } from "../../lib/ledger/letters";
import { decodeDossiers, writeDossier } from "../../lib/store/codec/dossier";
import type { StoredTrace } from "../../lib/store/codec/facts";
import { removalsOf } from "../../lib/store/codec/rows";
import { traceHash } from "../../lib/store/keys";
import { tracesOf } from "../../lib/store/traces";
import type { Arrivals } from "./arrivals";
import type { Giant, Pile } from "./giants";
import { type Touched, type Turn, touch } from "./turn";
import { putTraces } from "./update-traces";

// What waits for a giant is listed in notices that a partition leaves for itself. So it outlasts a crash, and counts
// as backlog. Such a notice has, in place of letters, the rows of pieces: traces that no key leads to.

const NOTICES_TOGETHER = 256;

async function leave(turn: Turn, piles: Map<Giant, Pile>): Promise<void> {
  const { ledger, partition, progress, bytes, giants } = turn;
  if (piles.size === 0) return;
  const row = ++progress.row;
  for (const [giant, pile] of piles) {
    giants.add(giant, pile, row);
    for (const news of pile.news) writeDossier(bytes, news);
  }
  const letters = JSON.stringify([...piles.values()].flatMap(({ pieces }) => pieces));
  await ledger.putNotices([{ row, partition, dossiers: bytes.take(), letters }]);
  progress.sent[partition] = row;
}

/** Takes out the spans and letters of giant traces, and gives the other letters. */
export async function postponeTraces(turn: Turn, arrivals: Arrivals, letters: Letter[]): Promise<Letter[]> {
  const mail = groupBy(letters, ({ to }) => to);
  const giants = turn.giants.all.filter(({ hash, name }) => arrivals.get(hash, name) || mail.has(name));
  if (giants.length === 0) return letters;
  const pieces = giants.map(
    ({ hash, name }): StoredTrace => ({
      row: ++turn.progress.row,
      traceId: name,
      leftIn: 0,
      facts: arrivals.get(hash, name) ?? [],
      letters: mail.get(name) ?? [],
    }),
  );
  await putTraces(turn, pieces);
  await leave(turn, new Map(pieces.map(({ row }, at) => [giants[at] as Giant, { news: [], pieces: [row] }])));
  arrivals.takeOut(([first]) => turn.giants.has(first?.traceId as string));
  return letters.filter(({ to }) => !turn.giants.has(to));
}

/** Takes out the giant operations whose only news is of traces. */
export async function postponeOperations(turn: Turn, touched: Touched): Promise<void> {
  const piles = new Map<Giant, Pile>();
  for (const giant of turn.giants.all) {
    const news = touched.get(giant.hash, giant.name);
    if (news && news.traces.length > 0 && !news.resolution) piles.set(giant, { news: [news], pieces: [] });
  }
  await leave(turn, piles);
  const gone = new Set([...piles.values()].flatMap(({ news }) => news));
  if (gone.size > 0) touched.takeOut((news) => gone.has(news));
}

/** Adds piles to what is to be accounted for now, and gives their letters in the order in which they came. */
export async function takeUp(turn: Turn, piles: Pile[], arrivals: Arrivals, touched: Touched): Promise<Letter[]> {
  const { store, ledger, bytes } = turn;
  for (const news of piles.flatMap((pile) => pile.news)) touch(touched, news);
  const rows = piles.flatMap(({ pieces }) => pieces);
  if (rows.length === 0) return [];
  const pieces = (await tracesOf(store, await ledger.traces(rows))).sort((a, b) => a.row - b.row);
  await ledger.putTraces(removalsOf(bytes, rows));
  for (const [traceId, own] of groupBy(pieces, (piece) => piece.traceId))
    arrivals.offer(
      traceHash(traceId),
      traceId,
      own.flatMap(({ facts }) => facts),
    );
  return pieces.flatMap(({ letters }) => letters);
}

/** What an earlier accountant left. Some of it may have been taken up, but doing so again changes nothing. */
export async function pileLeft({ ledger, partition, progress }: Turn): Promise<Pile> {
  const pile: Pile = { news: [], pieces: [] };
  for (let after = progress.heard[partition] as number, more = true; more; ) {
    const notices = await ledger.notices(partition, after, NOTICES_TOGETHER);
    for (const { row, dossiers, letters } of notices) {
      pile.news.push(...decodeDossiers(dossiers));
      pile.pieces.push(...JSON.parse(letters));
      after = row;
    }
    more = notices.length === NOTICES_TOGETHER;
  }
  return pile;
}

/** Drops the notices from before the first that a giant still waits on. */
export async function dropTakenUp({ ledger, partition, progress, giants }: Turn): Promise<void> {
  const heard = giants.all.reduce(
    (last, { waiting }) => Math.min(last, (waiting?.notice ?? Infinity) - 1),
    progress.sent[partition] as number,
  );
  progress.heard[partition] = heard;
  await ledger.dropNotices(partition, heard);
}
