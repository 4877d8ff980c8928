import type { UserModel } from "../../../prisma/generated/sqlite/models";
import type { LoadClient } from "./client";

export interface User extends UserModel {
  role: "viewer" | "operator";
}

export class UserTable {
  constructor(private readonly loadClient: LoadClient) {}

  async find(name: string): Promise<User | undefined> {
    const prisma = await this.loadClient();
    return ((await prisma.user.findUnique({ where: { name } })) as User | null) ?? undefined;
  }

  /** The user who was changed last comes first. */
  async list(): Promise<User[]> {
    const prisma = await this.loadClient();
    return (await prisma.user.findMany({ orderBy: [{ updatedAt: "desc" }, { name: "desc" }] })) as User[];
  }

  /** Adds the user, or replaces the user who has the same name. */
  async put(user: User): Promise<void> {
    const prisma = await this.loadClient();
    await prisma.user.upsert({ where: { name: user.name }, create: user, update: user });
  }

  async remove(name: string): Promise<void> {
    const prisma = await this.loadClient();
    await prisma.user.deleteMany({ where: { name } });
  }
}
