// Compares prisma/schema.prisma with the SQLite migrations, and prints the SQL of the migration that is missing. The
// script uses the WebAssembly schema engine, so that no binary has to be downloaded.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import Database from "libsql";

const GLUE = "@prisma/schema-engine-wasm/schema_engine_bg";

async function loadEngine() {
  const glue = await import(GLUE);
  const binary = readFileSync(new URL("schema_engine_bg.wasm", import.meta.resolve(GLUE)));
  const { exports } = (await WebAssembly.instantiate(binary, { "./schema_engine_bg.js": glue })).instance;
  glue.__wbg_set_wasm(exports);
  /** @type {() => void} */ (exports.__wbindgen_start)();
  return glue.SchemaEngine;
}

/** Applies every migration, except the partial indexes (x_*), which the engine cannot read. @param {string} file */
function createMigratedDatabase(file) {
  const database = new Database(file);
  const names = readdirSync("prisma/migrations").filter((name) => /^\d/.test(name));
  for (const name of names.sort()) {
    database.exec(
      readFileSync(`prisma/migrations/${name}/migration.sql`, "utf8").replace(/^CREATE INDEX "x_[^;]*;/gm, ""),
    );
  }
  database.close();
  return bindMigrationAwareSqlAdapterFactory(new PrismaLibSql({ url: `file:${file}` }));
}

const scratch = mkdtempSync(join(tmpdir(), "goodput-drift-"));
const files = [{ path: "schema.prisma", content: readFileSync("prisma/schema.prisma", "utf8") }];
const datamodels = files.map(({ path, content }) => [path, content]);
const engine = await (await loadEngine()).new(
  { datamodels },
  () => {},
  createMigratedDatabase(join(scratch, "schema.db")),
);
const difference = await engine.diff({
  from: { tag: "schemaDatasource", files, configDir: "." },
  to: { tag: "schemaDatamodel", files },
  filters: { externalTables: [], externalEnums: [] },
  script: true,
  exitCode: true,
});
rmSync(scratch, { recursive: true });
console.log(difference.exitCode ? difference.stdout : "The migrations match the schema.");
process.exitCode = difference.exitCode;
