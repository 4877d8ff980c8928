import type { Library } from "./library";

export const sidekiq: Library = {
  name: "Sidekiq",
  spans: [{ name: /^Sidekiq::(?:Scheduled::Poller|Processor)#/, means: { role: "overhead" } }],
};
