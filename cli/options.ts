// The flags that several commands share.
import { userInfo } from "node:os";
import { type Command, InvalidArgumentError, Option } from "commander";

import { type ProcessRole, ROLES } from "../collector/roles";

/** Makes a flag that can also be set by a variable: `--otlp-http-port` reads GOODPUT_OTLP_HTTP_PORT. */
export function option(flags: string, description: string): Option {
  const created = new Option(flags, description);
  const variable = `GOODPUT_${created.name().toUpperCase().replaceAll("-", "_")}`;
  // Commander turns a switch on if its variable has any value, even "false", so remove a variable that means off.
  const isOff = created.isBoolean() && /^(?:0|false|no|off)$/i.test(process.env[variable] ?? "");
  if (isOff || process.env[variable] === "") delete process.env[variable];
  return created.env(variable);
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("A port is a number up to 65535.");
  return Number(text);
}

export const dataOption = (): Option => option("--data <dir>", "the data directory").default("goodput-data");
export const actorOption = (): Option =>
  option("--actor <name>", "who is doing this").default(userInfo().username, "your user name");
export const configOption = (): Option => option("--config <file>", "a configuration file, YAML or JSON");

export const withListeningOptions = (command: Command): Command =>
  command
    .addOption(
      option("--host <address>", "the address to listen on; any but loopback needs a sign-in")
        .default("127.0.0.1")
        .argParser((host) => host.replace(/[[\]]/g, "")),
    )
    .addOption(option("--port <port>", "the dashboard and API; 0 picks a free port").default(3000).argParser(parsePort))
    .addOption(option("--otlp-http-port <port>", "OTLP over HTTP").default(4318).argParser(parsePort))
    .addOption(option("--otlp-grpc-port <port>", "OTLP over gRPC").default(4317).argParser(parsePort));

// This flag has no parser, because Commander prints a value that a parser refuses, and the URL may hold a password.
export const databaseOption = (): Option =>
  option("--database <url>", "a PostgreSQL database, in place of the directory");

export const partitionsOption = (): Option =>
  option("--partitions <count>", "for a new database: the most accountants that can share it (default: 4)").argParser(
    (text) => {
      if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 256) return Number(text);
      throw new InvalidArgumentError("It is a number from 1 to 256.");
    },
  );

export const roleOption = (): Option =>
  option("--role <roles>", `with --database, any of ${ROLES.join(", ")}, between commas (default: all)`).argParser(
    (text, earlier: string[] = []) => {
      const roles = text.toLowerCase().split(/\s*,\s*/);
      if (roles.every((role) => ROLES.includes(role as ProcessRole))) return [...earlier, ...roles];
      throw new InvalidArgumentError(`The roles are ${ROLES.join(", ")}.`);
    },
  );

export const withTlsOptions = (command: Command): Command =>
  command
    .addOption(option("--tls-cert <file>", "a PEM certificate chain, for all three ports"))
    .addOption(option("--tls-key <file>", "its private key"));
