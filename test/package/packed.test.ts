import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/operator";
import { FREE_PORTS, scratchDirectory } from "../support/product";

test("the packed product installs into an empty folder with no scripts, and its demo, server and library work", async () => {
  const cwd = scratchDirectory();
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(?:npm_(?!config_(?:registry|cache|userconfig))|GOODPUT_|NODE_ENV|VITEST)/i.test(name),
    ),
  );
  const npm = (args, where) => execFileSync("npm", args, { cwd: where, env, stdio: ["ignore", "ignore", "pipe"] });
  npm(["pack", "--pack-destination", cwd], ".");
  const [packed] = readdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), "{}");
  npm(["install", "--ignore-scripts", "--engine-strict", "--no-audit", "--prefer-offline", `./${packed}`], cwd);

  // This script logs every module that Node loads from a file, in every thread.
  writeFileSync(
    join(cwd, "loaded.cjs"),
    `const Module = require("module"), { appendFileSync } = require("fs"), load = Module._load;
Module._load = (name, ...rest) => (appendFileSync("loaded", name + "\\n"), load(name, ...rest));`,
  );
  for (const command of ["serve", "demo"]) {
    const child = spawn(join(cwd, "node_modules/.bin/goodput"), [command, ...FREE_PORTS], {
      cwd,
      env: { ...env, NODE_OPTIONS: command === "serve" ? "--require ./loaded.cjs" : "" },
    });
    onTestFinished(() => child.kill("SIGKILL"));
    let log = "";
    child.stdout.on("data", (chunk) => {
      log += chunk;
    });
    const dashboard = await eventually(() => /Dashboard +(\S+)/.exec(log)[1]);
    const page = await eventually(async () => {
      const html = await (await fetch(dashboard)).text();
      expect(html).toContain(command === "demo" ? "Amplification" : "Connect an application");
      return html;
    });
    expect((await fetch(dashboard + /\/_next\/static\/[^"]+\.js/.exec(page)[0])).status).toBe(200);
    // The first silence loads Prisma Client.
    const body = JSON.stringify({ for: "1h", actor: "ana" });
    await fetch(`${dashboard}/api/alerts/silences`, { method: "POST", body });
    expect((await (await fetch(`${dashboard}/api/alerts`)).json()).silences).toMatchObject([{ actor: "ana" }]);
    expect(await Promise.all([once(child, "exit"), child.kill()])).toEqual([[0, null], true]);
  }
  const loaded = readFileSync(join(cwd, "loaded"), "utf8");
  expect([/libsql/.test(loaded), loaded.match(/\b(?:pg-protocol|amqplib|ioredis|bullmq|aws-sdk|azure)\b/)]).toEqual([
    true,
    null,
  ]);

  // The Kafka client is in the bundle, so it must load with nothing but what was installed.
  const dist = join(cwd, "node_modules/goodput/dist");
  const adapter = readdirSync(dist).find((file) => file.startsWith("kafka-"));
  execFileSync(process.execPath, [join(dist, adapter)], { cwd, env });
  expect(readFileSync(join(dist, "licenses.txt"), "utf8")).toMatch(/# @platformatic\/kafka .*\s+Apache License/);

  const program =
    'import { operation } from "goodput/instrument"; console.log(await operation({ id: "1", name: "pay" }, async () => "paid"))';
  expect(execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd, encoding: "utf8" })).toBe(
    "paid\n",
  );
}, 600_000);
