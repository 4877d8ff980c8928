import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { deserialize, serialize } from "node:v8";

const ALGORITHM = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const SHORTEST_SECRET = 16;

/**
 * The stored originals cannot be read without the key file, so the file is synced to disk before anything is encrypted.
 */
function createKeyFile(file: string): void {
  writeFileSync(`${file}.new`, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
  if (process.platform === "win32") return;
  const directory = openSync(dirname(file), "r");
  fsyncSync(directory);
  closeSync(directory);
}

export function readKeyFile(file: string, creating: boolean): string {
  if (!existsSync(file)) {
    if (!creating)
      throw new Error(
        `the key file ${file} is missing, and stored originals need it. Put it back. If it is lost for good, write a new secret there`,
      );
    createKeyFile(file);
  }
  return readFileSync(file, "utf8");
}

/** Encrypts and decrypts originals. Each ciphertext is bound to its dead letter's id. */
export class Cipher {
  #key: Buffer | undefined;

  constructor(
    private readonly where: string,
    private readonly readSecret: (creating: boolean) => string,
  ) {}

  /** Throws if the key cannot be read or created. */
  check(): void {
    this.#load(true);
  }

  encrypt(id: number, original: unknown): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(ALGORITHM, this.#load(true), nonce).setAAD(Buffer.from(String(id)));
    const encrypted = Buffer.concat([cipher.update(serialize(original)), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), encrypted]);
  }

  decrypt(id: number, encrypted: Buffer): unknown {
    const cipher = createDecipheriv(ALGORITHM, this.#load(false), encrypted.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    })
      .setAAD(Buffer.from(String(id)))
      .setAuthTag(encrypted.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    try {
      return deserialize(Buffer.concat([cipher.update(encrypted.subarray(NONCE_BYTES + TAG_BYTES)), cipher.final()]));
    } catch {
      throw new Error(
        `dead letter ${id} cannot be decrypted: it was encrypted with another key than the one in ${this.where}`,
      );
    }
  }

  #load(creating: boolean): Buffer {
    if (this.#key) return this.#key;
    const secret = this.readSecret(creating).trim();
    if (secret.length < SHORTEST_SECRET)
      throw new Error(`the key in ${this.where} must be at least ${SHORTEST_SECRET} characters`);
    this.#key = Buffer.from(hkdfSync("sha256", secret, "", "goodput custody", 32));
    return this.#key;
  }
}
