// Dead letters in a real store in this process.
import { Readable } from "node:stream";
import { importFile } from "../../collector/import";
import { configSchema } from "../../lib/config/schema";
import { Pass } from "../../lib/dead-letters/pass";
import { deadLetterRecords } from "../../lib/dead-letters/read-file";
import { REQUESTS } from "../../lib/dead-letters/requests";
import { readTraceFile } from "../../lib/spans/files/read";
import { Books } from "./books";

export class Desk extends Books {
  constructor(config = {}) {
    super();
    this.config = configSchema.parse(config);
  }

  /** Takes text or bytes, or anything else as its JSON. */
  async import(file, queue) {
    const bytes = Buffer.isBuffer(file) ? file : Buffer.from(typeof file === "string" ? file : JSON.stringify(file));
    const records = deadLetterRecords({ ...this.config.deadLetters, queue });
    const readings = Readable.from(readTraceFile(Readable.from([bytes]), records));
    const batched = readings.map((reading) => ("other" in reading ? { ...reading, other: [reading.other] } : reading));
    return importFile(batched, (request) => this.receiver.import(request), new Pass(this, "export"));
  }

  ask(name, input = {}) {
    return REQUESTS[name].answer(this, input, this.now);
  }

  async all(filter) {
    return (await this.ask("list", { limit: 10_000, ...filter })).deadLetters;
  }
}
