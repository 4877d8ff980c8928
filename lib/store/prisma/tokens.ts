import type { TokenModel } from "../../../prisma/generated/sqlite/models";
import type { LoadClient } from "./client";

export interface Token extends TokenModel {
  role: "ingest" | "viewer" | "operator";
}

export class TokenTable {
  constructor(private readonly loadClient: LoadClient) {}

  async find(secretHash: string): Promise<Token | undefined> {
    const prisma = await this.loadClient();
    return ((await prisma.token.findUnique({ where: { secretHash } })) as Token | null) ?? undefined;
  }

  /** The newest token comes first. */
  async list(): Promise<Token[]> {
    const prisma = await this.loadClient();
    return (await prisma.token.findMany({ orderBy: [{ createdAt: "desc" }, { secretHash: "desc" }] })) as Token[];
  }

  async add(token: Token): Promise<void> {
    const prisma = await this.loadClient();
    await prisma.token.create({ data: token });
  }

  async remove(secretHash: string): Promise<void> {
    const prisma = await this.loadClient();
    await prisma.token.deleteMany({ where: { secretHash } });
  }
}
