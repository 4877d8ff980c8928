// An application context on a real store in this process, for tests of dead letters.
import { Readable } from "node:stream";
import { importFile } from "../../collector/import";
import { configSchema } from "../../lib/config/schema";
import { createDeadLetterRecordReader } from "../../lib/dead-letters/ingest/read-file";
import { Reconciler } from "../../lib/dead-letters/ingest/reconciler";
import { REQUESTS } from "../../lib/requests";
import { readTraceFile } from "../../lib/spans/files/read";
import { TestLedger } from "./test-ledger";

export class TestApp extends TestLedger {
  constructor(config = {}, options = {}) {
    super(options);
    this.config = configSchema.parse(config);
  }

  /** Imports text or bytes as they are, and any other value as its JSON. */
  async import(file, queue, place = "export") {
    const bytes = Buffer.isBuffer(file) ? file : Buffer.from(typeof file === "string" ? file : JSON.stringify(file));
    const records = createDeadLetterRecordReader({ ...this.config.deadLetters, queue });
    const readings = readTraceFile(Readable.from([bytes]), records);
    return importFile(readings, (request) => this.receiver.import(request), new Reconciler(this, place));
  }

  ask(name, input = {}) {
    return REQUESTS[name].answer(this, input, this.now);
  }

  async all(filter) {
    return (await this.ask("list", { limit: 10_000, ...filter })).deadLetters;
  }
}
