// Reads a text file that is not a table. It is either JSON, or a log that holds the spans of a Python application.
import { type Chunks, type FileItem, FORMATS_READ, ItemQueue, type OtherRecords } from "./items";
import { JsonFormats } from "./json-formats";
import { JsonWalk } from "./json-walk";
import { PythonLog } from "./python-log";

const MAX_HELD_PROBLEMS = 1000;
/** Matches text that is blank or begins as JSON does. A log line such as `[INFO] Started` does not match. */
const JSON_START = /^\s*(?:$|\{\s*(?:["}]|$)|\[\s*(?:[[{\]]|$))/;

interface TextParser {
  feed(chunk: Buffer): void;
  finish(): void;
}

function createJsonParser<Other>(queue: ItemQueue<Other>, lists: string[]): TextParser {
  const formats = new JsonFormats(queue, lists, (): number => walk.line);
  const walk: JsonWalk = new JsonWalk(formats, (line, cause) => queue.problem(line, cause));
  return {
    feed: (chunk) => walk.feed(chunk),
    finish() {
      walk.finish();
      formats.close();
    },
  };
}

export function readWholeJson(bytes: Buffer): FileItem[] {
  const queue = new ItemQueue();
  const parser = createJsonParser(queue, []);
  parser.feed(bytes);
  parser.finish();
  queue.flush();
  return queue.take();
}

/** One way to read the file. Until it finds a record, it may be the wrong way, so it holds its problems back. */
class Candidate<Other> {
  readonly #held: FileItem<Other>[] = [];
  #dropped = 0;

  constructor(
    readonly queue: ItemQueue<Other>,
    private readonly parser: TextParser,
  ) {}

  feed(chunk: Buffer): void {
    this.parser.feed(chunk);
    if (this.queue.hasRecords) return;
    for (const problem of this.queue.take())
      if (this.#held.length < MAX_HELD_PROBLEMS) this.#held.push(problem);
      else this.#dropped++;
  }

  finish(): void {
    this.parser.finish();
    this.queue.flush();
  }

  take(): FileItem<Other>[] {
    if (this.#dropped) this.#held.push({ place: 0, problem: `${this.#dropped} more records could not be read` });
    this.#dropped = 0;
    return [...this.#held.splice(0), ...this.queue.take()];
  }
}

/**
 * A log can have any amount of text or JSON before its first span, so `head` cannot show which kind of file this is.
 * Both parsers read the file until one of them finds a record.
 */
export async function* readText<Other>(
  head: Buffer,
  chunks: Chunks,
  others?: OtherRecords<Other>,
): AsyncIterable<FileItem<Other>> {
  const [logQueue, jsonQueue] = [new ItemQueue<Other>(), new ItemQueue(others)];
  const pythonLog = new PythonLog(logQueue);
  const log = new Candidate(logQueue, pythonLog);
  const json = new Candidate(jsonQueue, createJsonParser(jsonQueue, others?.lists ?? []));
  let candidates = [log, json];
  const choose = (): Candidate<Other> | undefined => candidates.find(({ queue }) => queue.hasRecords);
  try {
    for await (const chunk of chunks) {
      for (const candidate of candidates) candidate.feed(chunk);
      const chosen = choose();
      if (!chosen) continue;
      candidates = [chosen];
      yield* chosen.take();
    }
  } finally {
    // If a compressed file is broken, the spans before the break are still kept.
    for (const candidate of candidates) candidate.finish();
    const chosen = choose() ?? (pythonLog.showsSpans ? log : JSON_START.test(head.toString()) && json);
    yield* chosen ? chosen.take() : [{ place: 0, problem: `the format is not known. ${FORMATS_READ}` }];
  }
}
