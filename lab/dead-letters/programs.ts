import { type ServiceOptions, startService } from "../harness/programs";

export interface Program {
  /** Sends SIGKILL. */
  kill(): Promise<void>;
  /** Starts the program again, with the same command. */
  start(): Promise<void>;
}

/** Starts the programs of one trial, which send their spans to `endpoint`. */
export class Programs {
  readonly #stops: (() => Promise<void>)[] = [];

  constructor(
    private readonly endpoint: string,
    private readonly readLine: (line: string) => void,
  ) {}

  async start(options: ServiceOptions): Promise<Program> {
    // The lab's other services export sooner. This is the SDKs' default, so a kill loses up to five seconds of spans.
    const env = { OTEL_BSP_SCHEDULE_DELAY: "5000", ...options.env };
    const launch = () => startService({ ...options, env }, this.endpoint, this.readLine);
    let service = await launch();
    const program = {
      kill: () => service.kill(),
      async start() {
        service = await launch();
      },
    };
    this.stopLater(program.kill);
    return program;
  }

  stopLater(stop: () => Promise<void>): void {
    this.#stops.push(stop);
  }

  async stopAll(): Promise<void> {
    for (const stop of this.#stops.toReversed()) await stop();
  }
}
