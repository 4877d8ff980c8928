// Tells the words with digits that say what failed from the ids and quantities that vary between messages.

const STATUS_BEFORE =
  /(?:^|\b(?:status(?:[ _]?code)?|code|answered|returned|responded(?: with)?|received|got|http(?:\/[\d.]+)?|error|exception)[\s:=([]{0,3})$/i;
const STATUS_AFTER =
  /^\W{0,3}(?:bad |unauthori[sz]ed|forbidden|not found|conflict|gone|unprocessable|too many|internal server|service unavailable|gateway time|(?:client|server) error)/i;

/** "Code" alone is not enough, because a postal code or a discount code is a value. */
const CODE_LABEL =
  /(?:\b(?:err(?:or)?|errno|winerror|sql ?state|signal|exit status|(?:error|exit|status|result|reason|return|response|vendor|sql)[ _]?(?:code|number))|(?:^|[([,:] ?|\bwith )(?:code|msg))[\s:=#(["']{0,4}$/i;
const CODE = /^(?:\d{1,5}|\d\d[\dA-Z]{3}|[A-Z]{1,3}\d{2,5}[A-Z]?|0x[\dA-Fa-f]{1,8})$/;
/** After a colon, a number may begin a sentence, as in "Error: 3 items are missing". A code stands alone. */
const CODE_END = /^(?:$|[,;)\]}"']|[.:](?!\d)|\s+[-([A-Z])/;
const UNIT = /^(?:[.,:/]\d|\s?(?:%|(?:ms|s|sec\w*|min\w*|bytes|times|of)\b))/;
/** The codes of Oracle, Db2, IBM MQ, Microsoft and MongoDB, which need no label. */
const VENDOR_CODE = /^(?:(?:ORA|PLS|TNS)-\d{5}|(?:SQL|AMQ)\d{4,5}[A-Z]?|(?:AADSTS|IDX)\d{5,7}|E11000)$/;

/** Products, protocols and types whose names have digits. Their form alone does not tell them from a seat or a shelf. */
const NAME = new RegExp(
  `^(?:${[
    "s3|ec2|r2|db2|h2|route53|k8s|neo4j|log4j|resilience4j|auth0|win32|(?:ip|api|ses|tls|ssl|sig)?v[1-9]",
    "oauth[12]|https?[123]|tls1|pop3|x509|pkcs\\d{1,2}|sha\\d{1,3}|md5|crc32c?|[hre]s(?:256|384|512)|2fa|3ds2?",
    "utf(?:8|16|32|8mb[34])|latin1|base(?:32|64)|(?:u?int|float)(?:8|16|32|64)|mp[34]",
    "psycopg[23]|urllib3|boto3|sqlite3|mysql2|jinja2|r2dbc",
  ].join("|")})$`,
  "i",
);
const EXCEPTION_CLASS = /^[A-Z][A-Za-z]*\d{1,3}[A-Za-z]*(?:Exception|Error)$/;

const isName = (word: string): boolean =>
  EXCEPTION_CLASS.test(word) || /^(?:utf|sha)-\d{1,3}$/i.test(word) || NAME.test(word);

/** Whether the word at this position is a status, an error's code or a name. */
export function namesFailure(word: string, at: number, text: string): boolean {
  const [before, after] = [text.slice(Math.max(0, at - 24), at), text.slice(at + word.length)];
  const isStatus = /^[45]\d\d$/.test(word) && !/^\s?(?:ms|s|bytes)\b/.test(after);
  if (isStatus && (STATUS_BEFORE.test(before) || STATUS_AFTER.test(after))) return true;
  if (CODE.test(word) && CODE_LABEL.test(before) && !UNIT.test(after))
    return !/error:\s*$/i.test(before) || CODE_END.test(after);
  return VENDOR_CODE.test(word) || isName(word);
}
