import { maskWithLabels } from "../masking/text";
import type { OtlpResource } from "./protobuf";

/** The input as a whole cannot be read. */
export class UndecodableError extends Error {}

/** One span is unusable. The other spans of the request are not affected. */
export class BadSpanError extends Error {}

const MAX_CAUSES = 5;

/**
 * Names a span in an error message. The name is masked here, because errors are logged and the span may not be masked
 * yet.
 */
export const describeSpan = (name: unknown): string | undefined =>
  typeof name === "string" && name
    ? `span ${JSON.stringify(maskWithLabels(name.slice(0, 2000)).slice(0, 80))}`
    : undefined;

/** Counts the spans left out of a batch, and keeps the first few causes. */
export class Rejections {
  count = 0;
  #sharingACause = 0;
  readonly causes: string[] = [];
  readonly byService = new Map<string, number>();
  /** Returns the resource of the spans that are being read. It is called only when a span is rejected. */
  resource: () => OtlpResource | undefined = () => undefined;

  /**
   * Returns the result of `read`. If `read` throws a BadSpanError, records the span as rejected and returns undefined.
   */
  guard<T>(name: unknown, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof BadSpanError)) throw error;
      this.count++;
      const service = maskWithLabels(
        this.resource()?.attributes.find(({ key }) => key === "service.name")?.value?.stringValue ?? "unknown_service",
      );
      this.byService.set(service, (this.byService.get(service) ?? 0) + 1);
      if (this.causes.length < MAX_CAUSES) this.causes.push(`${describeSpan(name) ?? "a span"}: ${error.message}`);
      return undefined;
    }
  }

  /** Records well-formed spans that are all rejected for the same cause. `services` has one item for each span. */
  addMany(services: string[], cause: string): void {
    for (const service of services) this.byService.set(service, (this.byService.get(service) ?? 0) + 1);
    this.count += services.length;
    this.#sharingACause += services.length - 1;
    this.causes.push(`${services.length} of the spans ${cause}`);
  }

  get message(): string {
    const more = this.count - this.causes.length - this.#sharingACause;
    return [...this.causes, ...(more ? [`and ${more} more`] : [])].join("; ");
  }
}
