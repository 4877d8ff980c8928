import { expect, test } from "vitest";
import { maskHeader, maskSecrets } from "../../lib/dead-letters/ingest/mask";
import { maskMessage } from "../../lib/dead-letters/ingest/masked-message";
import { normaliseReason } from "../../lib/ledger/facts/error-message";

const toCause = (reason) => normaliseReason(maskSecrets(reason));

test.each([
  [
    "Order ord_481 not found (request 0f3a9c)",
    "Order ord_77102 not found (request beefaa)",
    "Order … not found (request …)",
  ],
  ["User 'alice' is locked", "User 'bob o' is locked", "User … is locked"],
  ["connect ETIMEDOUT 10.0.0.7:5432", "connect ETIMEDOUT 172.16.30.1:5432\n at x", "connect ETIMEDOUT …"],
  [
    "POST https://h.example/t/ab1 answered 503 after 12 ms",
    "POST https://h.example/t/zz answered 503 after 404 ms",
    "POST https://h.example/… answered 503 after … ms",
  ],
  ["Key (email)=(a@b.example) already exists", "Key (email)=(Bob) already exists", "Key (email)=… already exists"],
  ["late since 2026-03-01T14:00:00.120Z", "late since 2027-11-21T04:10:59+02:00", "late since …"],
  [
    "Card 4111 1111 1111 1111 declined for a@b.example",
    "Card 378282246310005 declined for c+d@e.example",
    "Card … declined for …",
  ],
  ['rejected {"sku":"a"}', 'rejected {"sku":"b","n":{}}', "rejected …"],
  ["no such customer cus_NffrFeUfNVaHib", "no such customer cus_9s6XKzkNRiz8i3", "no such customer …"],
  ["Error: 3 items are missing", "Error: 17 items are missing", "Error: … items are missing"],
  ["error 3 of 20 after 5 s", "error 4 of 21 after 70 s", "error … of … after … s"],
  ["postal code 10115 is not served", "postal code 80331 is not served", "postal code … is not served"],
  ["seat A1 of order ORD-17 is taken", "seat C7 of order ORD-9 is taken", "seat … of order … is taken"],
  ["S3 key a17 failed (attempt 2)", "S3 key b9 failed (attempt 3)", "S3 key … failed (attempt …)"],
  [
    "Error 1062 (23000): Duplicate entry '17' for key 1",
    "Error 1062 (23000): Duplicate entry '94' for key 2",
    "Error 1062 (…): Duplicate entry … for key …",
  ],
  ['400: {"error":"no order 17","id":"a"}', '400: {"id":"b","error":"no order 94"}', "400: no order …"],
])("%s and its like are one cause", (first, second, cause) => {
  expect([toCause(first), toCause(second)]).toEqual([cause, cause]);
});

test.each([
  ["Request failed with status code 404", "Request failed with status code 503"],
  ["Cannot read properties of null (reading 'zip')", "Cannot read properties of null (reading 'name')"],
  ["Error 1062", "Error 1213"],
  ["MySQL error: 1062", "MySQL error: 1213"],
  ["[Errno 104] failed", "[Errno 111] failed"],
  ["query failed (SQLSTATE 23505)", "query failed (SQLSTATE 40P01)"],
  ["job failed with exit code 1", "job failed with exit code 137"],
  ["request failed with code P2002", "request failed with code P2025"],
  ["ORA-00001", "ORA-00060"],
  ["the call to S3 failed", "the call to EC2 failed"],
  ["AmazonS3Exception: denied", "AmazonEC2Exception: denied"],
  ["no IPv4 address", "no IPv6 address"],
  ['answered 400 {"code":"no_stock"}', 'answered 400 {"code":"no_address"}'],
  [
    'Traceback (most recent call last):\n  File "a"\nKeyError: 1',
    'Traceback (most recent call last):\n  File "a"\nOSError',
  ],
])("%s is not the same cause as %s", (first, second) => {
  expect(toCause(first)).not.toBe(toCause(second));
});

const JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.c2lnbmF0dXJl";
const base64 = (text) => Buffer.from(text).toString("base64");

test.each([
  ['{"to":"zoë.o\'neil+x@mail.example.org"}', '{"to":"[email]"}'],
  ["/unsubscribe/ana%40example.com", "/unsubscribe/[email]"],
  ['{"pan":4111111111111111,"n":2}', '{"pan":[card],"n":2}'],
  ["paid with 4242-4242-4242-4242 12 29", "paid with [card]"],
  ["card_5555555555554444", "card_[card]"],
  [`jwt ${JWT}!`, "jwt [secret]!"],
  ["Authorization: Bearer abcDEFghiJKLmnoPQRstu", "Authorization: Bearer [secret]"],
  ["key sk_live_abcdefghijklmnop refused", "key [secret] refused"],
  ['{"password":"a b, c","user":"x"}', '{"password":"[secret]","user":"x"}'],
  ['{"cvv":123,"user":"x"}', '{"cvv":[secret],"user":"x"}'],
  ['{"body":"{\\"accessToken\\":\\"abc\\"}"}', '{"body":"{\\"accessToken\\":\\"[secret]\\"}"}'],
  ["<apiKey>abc</apiKey>", "<apiKey>[secret]</apiKey>"],
  ["amqp://shop:hunter2@broker/x?token=abc", "amqp://[secret]@broker/x?token=[secret]"],
  [`{"data":"${base64('{"email":"ana@example.com"}')}"}`, '{"data":"[encoded]"}'],
  [`{"data":"${base64(base64("4111111111111111"))}"}`, '{"data":"[encoded]"}'],
])("%s is masked", (text, expected) => {
  expect(maskSecrets(text)).toBe(expected);
});

test.each([
  '{"at":1798857264003,"order":"4111111111111112","id":"cc5d9cf0-6d10-4300-8811-4dd3698476fe"}',
  "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
  "Unexpected token } in lodash@4.17.21",
])("%s is left alone", (text) => {
  expect(maskSecrets(text)).toBe(text);
});

test("a header is masked by its name too", () => {
  expect(["X-Api-Key", "cookie", "x-order"].map((name) => maskHeader(name, "abc"))).toEqual([
    "[secret]",
    "[secret]",
    "abc",
  ]);
});

test("a message has the fingerprint, the id and the cause that version 0.5.0 stored for it", () => {
  const message = {
    format: "envelope",
    stamp: [1],
    id: "ann@example.com-1",
    queue: "orders",
    time: { at: 1e12, of: "death" },
    body: Buffer.from('{"dbPwd":"fake"}'),
    headers: {},
    reason: "login for ann@example.com at amqp://app:fake@mq failed: token=fake1 timed out",
  };
  const { described, content } = maskMessage(message, { payloads: "masked", operationId: [] }, 0);
  expect(JSON.parse(content).payload).toBe('{"dbPwd":"[secret]"}');
  expect(described).toMatchObject({
    fingerprint: "gjdgxs.lfE3UdyS5GZ7UeLt",
    body: "bGNMmB8TUMR5XB_O",
    messageId: "[email]-1",
    gist: "login for … at amqp://…@mq failed: token=… timed out",
  });
});
