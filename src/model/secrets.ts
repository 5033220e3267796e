const MASK = '[redacted]';
const SHORTEST_SECRET = 8;

// The second lookbehind lets the same patterns be tried on JSON text, where a token may follow `\n`.
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))`;
const TOKEN_SHAPES = [
  String.raw`sk-[\w-]{20,}`,
  String.raw`sk-ant-[\w-]{8,}`,
  String.raw`[sr]k_(?:live|test)_\w{16,}`,
  String.raw`(?:gh[pousr]|github_pat|npm|gsk|hf)_\w{20,}`,
  String.raw`glpat-[\w-]{20,}`,
  String.raw`(?:xox[abeprs]|xapp)-[\w-]{10,}`,
  '(?:AKIA|ASIA)[0-9A-Z]{16}',
  String.raw`AIza[\w-]{30,}`,
  String.raw`eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,}`,
];
const SHAPES = [
  `${WORD_START}(?:${TOKEN_SHAPES.join('|')})`,
  String.raw`(?<!\d)\d{8,10}:[\w-]{35}(?![\w-])`,
  String.raw`(?<=Bearer )[\w.~+/=-]{16,}`,
  String.raw`(?<=://[^\s/:@"]{1,64}:)[^\s/@"]{3,256}(?=@)`,
  '-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)',
];

/** Matches wherever a shape does. Having no lookbehinds, it rules out clean text several times faster. */
const HINTS = [...TOKEN_SHAPES, String.raw`\d:[\w-]{35}`, 'Bearer ', '://', '-----BEGIN '];

const SECRET_NAME = /(key|token|secret|password|passwd|credentials?|authorization)$/i;
const NOT_SECRET_NAME = /(main|session|public)_?key$/i;

const known = new Set<string>();
let pattern = new RegExp(SHAPES.join('|'), 'g');
let hint = new RegExp(HINTS.join('|'));

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !NOT_SECRET_NAME.test(name);

/** Masks this value from now on, wherever it turns up. Process-wide, so that no way out can forget to ask. */
export function rememberSecret(value: string): void {
  if (value.length < SHORTEST_SECRET || known.has(value)) return;
  known.add(value).add(JSON.stringify(value).slice(1, -1));
  const longestFirst = [...known].sort((a, b) => b.length - a.length);
  const literals = longestFirst.map((secret) => secret.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  pattern = new RegExp([...SHAPES, ...literals].join('|'), 'g');
  hint = new RegExp([...HINTS, ...literals].join('|'));
}

/** Masks the config's own secrets and anything shaped like a credential. */
export const redact = (text: string): string => (hint.test(text) ? text.replace(pattern, MASK) : text);

export function redactedJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, undefined, indent);
  if (!hint.test(json) || json.search(pattern) < 0) return json;
  return JSON.stringify(value, (_, item) => (typeof item === 'string' ? redact(item) : item), indent);
}
