import type { Command } from "commander";

/** The examples that `--help` prints, by the name of the command. */
const EXAMPLES: Record<string, string[]> = {
  goodput: ["demo", "", "import traces.json", "report traces.json", "help COMMAND"],
  serve: [
    "--data /var/lib/goodput --config goodput.yaml",
    "--host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem",
    "--database postgres://goodput@db/goodput --role collector",
  ],
  demo: ["demo metastable"],
  import: ["import traces.json.gz", "import messages.json --queue orders.dlq"],
  report: ["report traces.json", "report --from now-2h --out postmortem.html"],
  check: ["check load-test.json --max-amplification 1.2 --min-useful-share 99%", "check --from now-10m --fail-on any"],
  dlq: ["dlq", "dlq list --verdict safe", "dlq plan --queue orders.dlq"],
  user: ["user add ana --role operator"],
  token: ["token add prometheus --role viewer"],
  rebuild: ["rebuild --config goodput.yaml"],
  retention: ["retention", "retention go-ahead"],
  backup: ["backup /backups/monday"],
  restore: ["restore /backups/monday --data /var/lib/goodput"],
  move: ["move --data goodput-data --database postgres://goodput@db/goodput"],
  doctor: ["doctor --config goodput.yaml"],
};

export function addExamples(program: Command): void {
  for (const command of [program, ...program.commands]) {
    const examples = (EXAMPLES[command.name()] ?? []).map((example) => `  goodput ${example}`.trimEnd());
    command.addHelpText("after", `\nExamples:\n${examples.join("\n")}`);
  }
}
