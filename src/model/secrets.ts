import { isRecord } from './lenient.ts';

export const MASK = '[redacted]';
/** A noncharacter, which Unicode sets aside for use inside a program. */
const VEIL = '\ufdd0';
const SHORTEST_SECRET = 8;
const LONGEST_SECRET = 4096;

// A token may also follow an escape that ends in a letter or digit: JSON's, a URL's, or a terminal's colour.
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[bfnrt]|\\u[\da-f]{4}|%[\dA-Fa-f]{2}|\[[\d;]{0,20}[mK]))`;
const SECRET_VARIABLE = '(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API|ACCESS|SECRET|PRIVATE)_KEY)=';
export const SECRET_FLAG = '--(?:[a-z]{1,20}-)?(?:password|token|secret|api-key)';
const QUOTE = String.raw`(?:\\?["'])?`;
const CURL_USER = String.raw`(?:-u ?|--user[ =])${QUOTE}[\w.@-]{1,64}:`;
const UNQUOTED = String.raw`[^\s"'\x60\\]`;
const PRIVATE_KEY = '[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----';
const TOKEN_SHAPES = [
  String.raw`sk-[\w-]{20,}`,
  String.raw`sk-ant-[\w-]{8,}`,
  String.raw`[sr]k_(?:live|test)_\w{16,}`,
  String.raw`(?:gh[pousr]|github_pat|npm|gsk|hf)_\w{20,}`,
  String.raw`glpat-[\w-]{20,}`,
  String.raw`(?:xai|pplx|tvly)-[\w-]{32,}`,
  String.raw`ya29\.[\w-]{30,}`,
  String.raw`(?:xox[abeprs]|xapp)-[\w-]{10,}`,
  '(?:AKIA|ASIA)[0-9A-Z]{16}',
  String.raw`AIza[\w-]{30,}`,
  String.raw`eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,}`,
];
const SHAPES = [
  `${WORD_START}(?:${TOKEN_SHAPES.join('|')})`,
  String.raw`(?<!\d)\d{8,10}:[\w-]{35}(?![\w-])`,
  String.raw`(?<![\w-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40}(?![\w-])`,
  String.raw`(?<=Bearer |[Aa]uthorization: (?:bearer|[Bb]asic|[Tt]oken) )[\w.~+/=-]{16,}`,
  String.raw`(?<=://hooks\.slack\.com/services/|://discord\.com/api/webhooks/)[\w/-]{20,}`,
  String.raw`(?<=${SECRET_VARIABLE}${QUOTE})[\w+/][^\s"'\x60\\,;&]{7,}`,
  String.raw`(?<=://[^\s/:@"]{1,64}:)[^\s/@"]{3,256}(?=@)`,
  // A plain word after a flag is taken for prose: "the --token option".
  String.raw`(?<=${SECRET_FLAG}[ =]${QUOTE})(?![a-z]{1,15}[.,:;)?]?(?!${UNQUOTED}))\w${UNQUOTED}{5,}`,
  String.raw`(?<=\bcurl (?:[^\n]{0,200} )?${CURL_USER})\w${UNQUOTED}{2,}`,
  // Without its last line, a key goes on for as long as the text could be one.
  String.raw`-----BEGIN ${PRIVATE_KEY}(?:(?:(?!-----)[^]){0,16000}-----END ${PRIVATE_KEY}|[\w\s+/=\\:|>]*)`,
  String.raw`${VEIL}(?:[${VEIL}\n]*${VEIL})?`,
];

/** Matches wherever a shape does. Having no lookbehinds, it rules out clean text several times faster. */
const HINTS = [
  ...TOKEN_SHAPES,
  String.raw`\d:[\w-]{35}|\.[\w-]{6}\.[\w-]{27}`,
  String.raw`://[^\s/:@"]{1,64}:[^\s/@"]{3,256}@|://hooks\.slack|/api/webhooks/`,
  `${SECRET_FLAG}[ =]|${CURL_USER}`,
  `Bearer |uthorization: |${SECRET_VARIABLE}|-----BEGIN |${VEIL}`,
];

const SECRET_WORDS = /key|api_?keys|token|secret|pass(?:word|wd|phrase)|credentials?|authorization|cookie/i;
const SECRET_NAME = new RegExp(String.raw`(?:${SECRET_WORDS.source})(?:_\d+)?$`, 'i');
const NOT_SECRET_NAME = /(main|session|public)_?key$/i;

const known = new Set<string>();
const shapes = new RegExp(SHAPES.join('|'), 'g');
/** Finds a known secret at every place where one starts, so also two that overlap. */
let literals: RegExp | undefined;
let hint = new RegExp(HINTS.join('|'));

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !NOT_SECRET_NAME.test(name);

export const mayNameSecret = (text: string): boolean => SECRET_WORDS.test(text);

/** As it is, in JSON, and as the usual encoders put it in a URL, with either case of hex digits. */
function spellingsOf(value: string): string[] {
  const whole = Buffer.from(value).toString();
  const component = encodeURIComponent(whole);
  const strict = component.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  const inUrls = [encodeURI(whole), component, strict, strict.replaceAll('%2F', '/'), strict.replaceAll('%20', '+')];
  inUrls.push(`${new URLSearchParams({ '': whole })}`.slice(1));
  const lowerHex = inUrls.map((url) => url.replace(/%../g, (code) => code.toLowerCase()));
  return [value, JSON.stringify(value).slice(1, -1), ...inUrls, ...lowerHex];
}

/** Masks this value from now on, wherever it turns up. Process-wide, so that no way out can forget to ask. */
export function rememberSecret(value: string): void {
  if (value.length < SHORTEST_SECRET || known.has(value)) return;
  for (const spelling of spellingsOf(value)) known.add(spelling);
  const longestFirst = [...known].sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((secret) => secret.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  literals = new RegExp(`(?=(${escaped.join('|')}))`, 'g');
  hint = new RegExp([...HINTS, ...escaped].join('|'));
}

/** Whatever any pattern matches is replaced, in one piece where matches overlap: a shape may end inside a known secret. */
function replaceSecrets(text: string, replacement: (secret: string) => string): string {
  if (!hint.test(text)) return text;
  const found = [...text.matchAll(shapes), ...(literals ? text.matchAll(literals) : [])];
  const ranges: { start: number; end: number }[] = [];
  for (const { index: start, 0: shape, 1: literal = shape } of found.sort((a, b) => a.index - b.index)) {
    const last = ranges.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, start + literal.length);
    else ranges.push({ start, end: start + literal.length });
  }
  const parts = ranges.map(
    ({ start, end }, at) => text.slice(ranges[at - 1]?.end, start) + replacement(text.slice(start, end)),
  );
  return parts.join('') + text.slice(ranges.at(-1)?.end);
}

/** Masks the config's own secrets and anything shaped like a credential. */
export const redact = (text: string): string => replaceSecrets(text, () => MASK);

/** For text that is about to be cut. Secrets keep their length, and `redact` still knows any part of one. */
export const veil = (text: string): string => replaceSecrets(text, (secret) => secret.replace(/[^\n]/g, VEIL));

/** The first `length` characters. A plain cut could leave half a secret, which no pattern knows. */
export const redactedStart = (text: string, length: number): string =>
  redact(veil(text.slice(0, length + LONGEST_SECRET)).slice(0, length));

export const redactedEnd = (text: string, length: number): string =>
  redact(veil(text.slice(-length - LONGEST_SECRET)).slice(-length));

/** A replacer for `JSON.stringify`. Field names are text too. */
export const masking =
  (mask: (text: string, fieldName?: string) => string) =>
  (name: string, item: unknown): unknown => {
    if (typeof item === 'string') return mask(item, name);
    if (!isRecord(item) || Object.keys(item).every((key) => key.length < SHORTEST_SECRET || !hint.test(key)))
      return item;
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [redact(key), inner]));
  };

export function redactedJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, undefined, indent);
  if (redact(json) === json) return json;
  return JSON.stringify(value, masking(redact), indent);
}
