/**
 * Makes a response whose body is produced only as fast as the client reads it. Production stops if the client leaves.
 */
export function streamResponse(chunks: AsyncGenerator<string>, headers: Record<string, string>): Response {
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
    async cancel() {
      await chunks.return(undefined);
    },
  });
  return new Response(body, { headers: { "cache-control": "no-store, no-transform", ...headers } });
}
