import type { Library } from "./library";

export const nservicebus: Library = {
  name: "NServiceBus",
  aliases: { "messaging.message.id": ["nservicebus.message_id"] },
};
