// Classifies an error's text, to tell whether the same message could succeed later.
/**
 * `timeout` means that the answer never came, so the work may have continued. `expiry` means that nothing failed, and
 * the message only waited too long. `bug` means that a person must investigate.
 */
export type CauseKind = "transient" | "timeout" | "permanent" | "expiry" | "bug" | "unknown";

const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

const BUG = anyOf(
  "i",
  /null ?(?:pointer|reference|deref)|cannot (?:read|set|destructure) propert|of (?:undefined|null)\b|NoneType/,
  /nil (?:pointer|map)|for nil\b|is not (?:a function|defined|callable|iterable)|object reference not set/,
  /\b(?:Key|Index|Attribute|Name|Reference|Assertion|ZeroDivision|NoMethod|StackOverflow|Recursion)Error\b/,
  /(?:IndexOutOf(?:Bounds|Range)|ClassCast|InvalidCast|KeyNotFound|Arithmetic|DivideByZero)Exception/,
  /index out of range|unexpected keyword argument/,
);

/** These phrases say that the input is at fault, so they decide the kind whatever else the error quotes. */
const INVALID_INPUT = anyOf(
  "i",
  /(?:pars(?:e|ing)|syntax|deseriali[sz]\w+|conversion|validation|argument\w*|decode|format) ?(?:error|exception|fail)/,
  /\b(?:Value|Range|Zod|Integrity|Data)Error\b|(?:NotValid|MismatchedInput|UnrecognizedProperty|Json|SQLData)Exception/,
  /(?:constraint|integrity|unique) ?(?:violation|fail)|violates [\w -]{0,20}constraint|duplicate[ _]?(?:key|entry)/,
  /illegal ?argument|invalid[ _]?(?:argument|param|input|value|syntax)|malformed|unique constraint|field validation for/,
  /unexpected (?:token|end of json)|not valid json|(?:fail\w* to|unable to|cannot|could not) (?:parse|deseriali[sz]e|decode|unmarshal)/,
  /\b(?:must|should) (?:not )?(?:be(?! retried)|have|match|contain|exceed)\b|\b(?:cannot|can't|may not) (?:exceed|be (?:null|empty|blank|negative|zero|greater|less))/,
  /out of range|too (?:big|small|short|large)\b|value too long|\b(?:is|are) required|exceed(?:s|ed) (?:the )?max/,
);

/** These phrases also occur in the answers of a busy server, so a status code or an error's type outranks them. */
const REFUSED_INPUT = anyOf(
  "i",
  /invalid|not[ _]?found|bad request|unprocessable|already[ _]?exists|does not exist|no such (?!host)|\bmissing\b/,
  /\b(?:unknown|unrecogni[sz]ed|unsupported) (?!host|error)|not (?:allowed|supported|a valid|valid)/,
);

/** Errors of credentials and host names. A person has to investigate them, and no change to the message helps. */
const SET_UP =
  /\bENOTFOUND|UnknownHost|no such host|unauthori[sz]ed|unauthenticated|forbidden|(?:access|permission)[ _]?denied/i;

const REASON_PHRASE =
  /(?:bad (?:request|gateway)|unauthori[sz]ed|forbidden|not ?found|conflict|gone|unprocessable|too ?many ?requests|request ?time-?out|internal[ _]?server|service[ _](?:temporarily )?unavailable|gateway[ _]?time|(?:client|server) error|during \[)/;
/** In "Order 503 not found", the words do not belong to status 503, so the number is not a status. */
const OTHER_NUMBER =
  /(?:5\d\d|408|429)\W{1,3}(?:bad request|unauthori|forbidden|not ?found|conflict|gone|unprocessable)/;
const STATUS_LABEL =
  /(?:^|\b(?:(?:http|response|error|with)[ _]?code|status(?:[ _]?code)?(?: of| was)?|http(?:\/[\d.]+)?(?: ?error| response)?|answered(?: with)?|returned|responded(?: with)?|error)|(?:Error|Exception):|^got|expected (?:status |http )?20\d,? (?:but )?(?:got|was))/;
/** What may follow a status. A number that is followed by a noun or a unit is a quantity. */
const STATUS_END = /(?=$|[,;)\]}"']|[.:](?!\d)|\s+(?:[-([]|(?:after|for|from|on|when|while|with)\b))/;
const STATUS = new RegExp(
  `(?<![\\w.#-])(?!${OTHER_NUMBER.source})([45]\\d\\d)\\W{1,3}${REASON_PHRASE.source}|${STATUS_LABEL.source}[\\s:=(["']{0,4}([45]\\d\\d)${STATUS_END.source}`,
  "gi",
);
const BY_STATUS: Record<string, CauseKind> = {
  400: "permanent",
  404: "permanent",
  410: "permanent",
  422: "permanent",
  408: "timeout",
  504: "timeout",
  429: "transient",
  500: "transient",
  502: "transient",
  503: "transient",
};

// Error types and codes are matched case-sensitively, so that a word in a sentence is not mistaken for one.
/**
 * Nothing was sent, or the other side undid the work. Some of these errors are called timeouts, but they leave no
 * doubt.
 */
const TRANSIENT_CODE = anyOf(
  "",
  /\bE(?:CONNREFUSED|AI_AGAIN|HOSTUNREACH|NETUNREACH)\b|\bconnect ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT/,
  /\b\w*(?:Connect|PoolTimeout|ConnectTimeout|NewConnection|ConnectionRefused|EndpointConnection)(?:Exception|Error)\b|\b(?:Connect|Pool)Timeout\b/,
  /(?:Deadlock\w*|CannotAcquireLock|SQLTransient\w*|TransactionRollback|Throttling|ThroughputExceeded|TooManyRequests|ServiceUnavailable|RateLimit(?:erRejected)?)(?:Exception|Error)\b/,
  /\b(?:CallNotPermitted|BulkheadFull|BrokenCircuit)Exception|\b(?:RequestNotPermitted|DeadlockDetected|SerializationFailure|SlowDown|ER_LOCK_\w+|SQLITE_BUSY)\b/,
  /(?:^|: |\b\d+ |StatusCode\.)(?:UNAVAILABLE|RESOURCE_EXHAUSTED)(?:$|[:,])|[cC]ode ?= ?"?(?:Unavailable|ResourceExhausted)\b/,
  /SQL ?(?:STATE|State)\W{0,3}(?:40001|40P01|55P03|53300|57P03)\b|^(?:connection_error|40001|40P01)$/,
);
const TIMEOUT_CODE = anyOf(
  "",
  /\bE(?:TIMEDOUT|SOCKETTIMEDOUT|CONNRESET|PIPE)\b|UND_ERR_(?:HEADERS_TIMEOUT|BODY_TIMEOUT|SOCKET)/,
  /(?<!Invalid\w*|Session)Time[oO]ut(?:Rejected)?(?:Exception|Error)\b|Timeout::Error|(?:^|[.:] ?)(?:Read|Write)Timeout(?:$|:| with)/,
  /DEADLINE_EXCEEDED|[dD]eadlineExceeded|ConnectionResetError|RemoteDisconnected|NoHttpResponseException/,
);

const TRANSIENT_PHRASE = anyOf(
  "i",
  /connection (?:was )?refused|actively refused|no route to host|(?:network|host) is unreachable/,
  /\bconnect timed out|timeout exceeded when trying to connect|lock wait timeout exceeded|database is locked/,
  /deadlock (?:detected|found|victim)|was deadlocked|(?:^|: )deadlock$|could not serialize access/,
  /(?:service|server|upstream|backend|database|broker|gateway) (?:is )?(?:temporarily |currently )?unavailable/,
  /internal server error|bad gateway|too many (?:requests|connections|clients)|temporary failure in name resolution/,
  /rate[ _]?limit(?:ed\b|[ _](?:exceeded|reached|hit))|\brate exceeded|(?:request|call)s? (?:was |were |is being )?throttled/,
  /(?:circuit|breaker)(?: …)? is open|circuit(?: breaker)? open|database system is (?:starting up|shutting down)/,
);
const THINGS_THAT_TIME_OUT =
  /(?:read|write|connection|request|response|operation|call|query|statement|command|socket|gateway|upstream|server|database|handshake|ack|job|task|i\/o)/;
const TIMEOUT_PHRASE = anyOf(
  "i",
  new RegExp(`\\b${THINGS_THAT_TIME_OUT.source} (?:has |was )?(?:timed out|time-?out(?=$|[.,;:)]| \\(| on\\b))`),
  /(?:^|: )(?:timed out|timeout$)|\btimed out (?:after|while|waiting|connecting|reading)\b/,
  /\btimeout (?:of \S+ (?:\w+ )?)?(?:exceeded|expired|reached|elaps|occurred|after|awaiting|waiting|while)|(?:due to|aborted by) (?:a )?timeout/,
  /context deadline exceeded|(?:^|: )deadline exceeded(?:$|[.:]| after)/,
  /connection (?:was )?(?:reset|terminated unexpectedly)|socket hang up|broken pipe|closed the connection unexpectedly/,
);
/** Something that a customer was given has expired, and waiting does not bring it back. */
const LAPSED =
  /\b(?:session|reservation|booking|offer|quote|cart|token|hold|window|authori[sz]ation)\b[^:]{0,24}time(?:d )?out/i;

/**
 * The broker's reason, as `describeCause` writes it. The queue's name after the reason says nothing about the cause.
 */
const BROKER =
  /^(expired|TTLExpiredException|maxlen|rejected|delivery_limit|MaxDeliveryCountExceeded)(?: in \S+?)?(?:: |$)/;
const LONGEST = 1000;

export const isExpiry = (brokerReason: string | null | undefined): boolean =>
  brokerReason === "expired" || brokerReason === "TTLExpiredException";

/** Returns the lines that name errors. Stack frames are left out, because they hold the names of methods and files. */
function findErrorLines(text: string): string[] {
  const [first = "", ...rest] = text.trim().split(/\r?\n/);
  const lines = /^Traceback \(/.test(first)
    ? rest.filter((line) => /^[\w.]+(?::|$)/.test(line)).slice(-1)
    : [first, ...rest.filter((line) => /^\s*(?:Caused by:|\[cause\]:|--->)/.test(line))];
  return lines.map((line) => line.slice(0, LONGEST).replace(/\b\w+:\/\/[^\s"']+/g, "…"));
}

/** Classifies an error by its text. An error is transient only if something in the text shows that it is. */
export function classifyError(text: string): CauseKind {
  if (/^(?:TTL |message )?expired\.?$/i.test(text)) return "expiry";
  const lines = findErrorLines(text);
  const has = (pattern: RegExp, among = lines): boolean => among.some((line) => pattern.test(line));
  if (has(BUG)) return "bug";
  if (has(INVALID_INPUT)) return "permanent";
  const statuses = lines.flatMap((line) =>
    Array.from(line.matchAll(STATUS), ([, named, labelled]) => BY_STATUS[named ?? labelled ?? ""] ?? "unknown"),
  );
  const byStatus = (["permanent", "unknown", "timeout", "transient"] as const).find((kind) => statuses.includes(kind));
  if (byStatus) return byStatus;
  if (has(SET_UP)) return "unknown";

  // Remove quoted values, because they are data, whatever they say.
  const bare = lines.map((line) => line.replace(/(?<!\w|Code=)(["'`])[^"'`]{0,200}\1/g, "…"));
  if (has(TRANSIENT_CODE, bare)) return "transient";
  if (has(TIMEOUT_CODE, bare)) return "timeout";
  if (has(REFUSED_INPUT, bare)) return "permanent";
  if (has(LAPSED, bare)) return "unknown";
  if (has(TRANSIENT_PHRASE, bare)) return "transient";
  return has(TIMEOUT_PHRASE, bare) ? "timeout" : "unknown";
}

/** Like `classifyError`, for a cause's text, which may begin with the broker's reason. */
export function classifyCause(text: string): CauseKind {
  const [prefix = "", word] = BROKER.exec(text) ?? [];
  const error = text.slice(prefix.length);
  if (error) return classifyError(error);
  return isExpiry(word) ? "expiry" : word === "maxlen" ? "transient" : "unknown";
}
