import { z } from "zod";
import { address, secret, section, text, texts } from "../schema-parts";

const oidc = z
  .strictObject({
    issuer: address(/^https?$/, "https://accounts.example.com"),
    clientId: secret,
    clientSecret: secret,
    scope: text.default("openid email profile"),
    groupsClaim: text.default("groups"),
    operators: texts.default([]),
    viewers: texts.default([]),
  })
  .refine(
    ({ operators, viewers }) => operators.length + viewers.length > 0,
    "list some operators or viewers: nobody else is let in",
  );

export const accessSchema = section({ required: z.boolean().default(false), oidc: oidc.optional() });

export type Oidc = z.infer<typeof oidc>;
