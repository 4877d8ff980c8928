import { describe, expect, test } from "vitest";
import { maskSecrets } from "../../lib/dead-letters/ingest/mask";
import { Masker } from "../../lib/spans/mask";
import { Random } from "../support/random";
import { HARMLESS_TEXTS, outline, SECRET_TEXTS, withoutMarks } from "../support/secrets";

const masker = new Masker(Buffer.from("key"), new Set());

describe.each(Object.entries(SECRET_TEXTS))("%s", (_, texts) => {
  test.each(texts)("%j is masked alike in spans and dead letters, and only once", (marked) => {
    const [hashed, labelled] = [masker.text(withoutMarks(marked)), maskSecrets(withoutMarks(marked))];
    expect([outline(hashed), outline(labelled)]).toEqual([outline(marked), outline(marked)]);
    expect([masker.text(hashed), maskSecrets(hashed), maskSecrets(labelled)]).toEqual([hashed, hashed, labelled]);
  });
});

test.each(HARMLESS_TEXTS)("%j is left alone", (text) => {
  expect(masker.text(text)).toBe(text);
});

const PIECES = [...Object.values(SECRET_TEXTS).flat().map(withoutMarks), ...HARMLESS_TEXTS];
const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 3000);
const random = new Random(Number(process.env.FUZZ_SEED ?? 1));

test("any text is masked only once, and different texts stay different", () => {
  const originals = new Map();
  for (let round = 0; round < ROUNDS; round++) {
    const text = Array.from({ length: 1 + random.below(3) }, () => {
      const piece = random.pick(PIECES);
      return piece.slice(random.below(piece.length / 2), piece.length - random.below(piece.length / 3));
    }).join(random.pick(["", " ", "\n", "&", '"']));
    const hashed = masker.text(text);
    expect(masker.text(hashed), text).toBe(hashed);
    expect(originals.get(hashed) ?? text).toBe(text);
    originals.set(hashed, text);
  }
});

test("nothing is left of a password, whatever punctuation it has", () => {
  const places = [
    (password) => `postgres://app:${password}@db:5432/shop`,
    (password) => `app:${password}@tcp(db:3306)/shop`,
    (password) => `host=db password=${password} dbname=shop`,
    (password) => `Server=db;Password=${password};Encrypt=true`,
    (password) => `app --password ${password} --port 80`,
    (password) => JSON.stringify({ body: JSON.stringify({ password: `${password}"\\` }) }),
    (password) => `/login?next=${encodeURIComponent(`/a?password=${encodeURIComponent(password)}`)}`,
    (password) => `INSERT INTO t (a, password) VALUES (1, '${password.replaceAll("'", "''")}')`,
  ];
  for (let round = 0; round < ROUNDS; round++) {
    const mark = () => random.pick([..."!#$%&()*+,-./:;<>?@[]^_{|}~'"]);
    const text = random.pick(places)(`QQ${mark()}QQ${mark()}${mark()}QQ`);
    expect(masker.text(text), text).not.toContain("QQ");
  }
});

test("the time grows in proportion to the length of hostile text", () => {
  const units = [
    ...[
      "a",
      "1",
      " ",
      "\\",
      "@",
      "%",
      "(",
      "'",
      '"',
      "-",
      "4111 ",
      "a@",
      "a:",
      "a/",
      "a.",
      "aB",
      "%25",
      "://",
      "://a:",
    ],
    ...["/key=", ",--pw", "secret_a:[", "token:a:", "a=1;pw=", '":"', '["a b",', '":"%25\\n', '["pw","', "Key (a)=("],
    ...["key", "pw=", "pw:", 'pw="', "pw={", "pw=[", "pw='\\", ";pw=a ", "<pw>", "cookie: a=", "token ", "password '"],
    ...[
      "eyJ",
      "eyJaaaaaaaaa-",
      "sk-",
      "sk-a-",
      "/hooks/",
      "/token/",
      " --pw ",
      " -",
      "mysql -p",
      "-----BEGIN PRIVATE KEY-----",
    ],
    ...["select ", "update a ", "grant ", "/*", "$a$", '\\"', "a:b@", "=a/", "Command # 1 (", "password:a", "pw=a("],
  ];
  const cost = (text) => {
    const start = process.cpuUsage();
    masker.text(text);
    return process.cpuUsage(start).user / 1000;
  };
  // At this length, a rule that takes quadratic time needs several seconds.
  for (const lead of ["", "select pw, a@ from t where pw = "])
    for (const unit of units)
      expect(cost(`${lead}${unit.repeat(100_000 / unit.length)}@`), lead + unit).toBeLessThan(1000);
}, 120_000);
