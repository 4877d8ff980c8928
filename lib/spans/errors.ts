import { withLabels } from "../masking/text";
import type { OtlpResource } from "./protobuf";

/** The input as a whole cannot be read. */
export class UndecodableError extends Error {}

/** One span is unusable; its neighbours are not affected. */
export class BadSpanError extends Error {}

const CAUSES_KEPT = 5;

/** How a problem names its span. Problems are logged, and the span may not have been masked yet. */
export const spanNamed = (name: unknown): string | undefined =>
  typeof name === "string" && name ? `span ${JSON.stringify(withLabels(name.slice(0, 2000)).slice(0, 80))}` : undefined;

/** Counts the spans left out of a batch, and keeps the first few causes. */
export class Rejections {
  count = 0;
  #explained = 0;
  readonly causes: string[] = [];
  readonly byService = new Map<string, number>();
  /** Gives the resource of the spans that are being read. It is asked for only when one is rejected. */
  resource: () => OtlpResource | undefined = () => undefined;

  /** Gives what `read` gives, or records the span as rejected and gives undefined. */
  guard<T>(name: unknown, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof BadSpanError)) throw error;
      this.count++;
      const service = withLabels(
        this.resource()?.attributes.find(({ key }) => key === "service.name")?.value?.stringValue ?? "unknown_service",
      );
      this.byService.set(service, (this.byService.get(service) ?? 0) + 1);
      if (this.causes.length < CAUSES_KEPT) this.causes.push(`${spanNamed(name) ?? "a span"}: ${error.message}`);
      return undefined;
    }
  }

  /** Spans that are well formed, and are all left out for one reason. */
  addMany(services: string[], cause: string): void {
    for (const service of services) this.byService.set(service, (this.byService.get(service) ?? 0) + 1);
    this.count += services.length;
    this.#explained += services.length - 1;
    this.causes.push(`${services.length} of the spans ${cause}`);
  }

  get message(): string {
    const more = this.count - this.causes.length - this.#explained;
    return [...this.causes, ...(more ? [`and ${more} more`] : [])].join("; ");
  }
}
