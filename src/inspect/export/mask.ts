import { isSecretName, MASK, masking, mayNameSecret, redact, SECRET_FLAG } from '../../model/secrets.ts';

/** `DB_PASSWORD=hunter22`, `"apiKey": "…"` */
const ASSIGNMENT = /(?<![\w-])([\w-]{3,64})(["']?[ \t]{0,4}[:=][ \t]{0,4})("[^"\n]{6,512}"|'[^'\n]{6,512}'|)/g;
const BARE_VALUE = /(?:(?:Basic|Bearer) )?[^\s"'`,;&]{6,}/y;
/** Wider than `redact`, which spares what could be prose or a variable: `--password hunter`, `密码：hunter22` */
const INTRODUCED = new RegExp(
  String.raw`(${SECRET_FLAG} ["']?|\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[\w.@-]{1,64}:|(?:密码|密钥|口令|令牌)[是为]?[:：=] ?)(?!-)[!#-&(-~]{6,}`,
  'g',
);

const namesSecret = (name: string): boolean => isSecretName(name) && !/^(idempotency_?)?key$/i.test(name);

/** An export leaves the machine, so beyond what is masked everywhere, it loses the values that secret names are given. */
export function maskText(stored: string): string {
  const text = redact(stored).replace(INTRODUCED, `$1${MASK}`);
  if (!mayNameSecret(text)) return text;
  let [masked, from] = ['', 0];
  for (const { 1: name = '', 2: sign = '', 3: quoted = '', index } of text.matchAll(ASSIGNMENT)) {
    if (index < from) continue;
    const start = index + name.length + sign.length;
    const quote = quoted.charAt(0);
    BARE_VALUE.lastIndex = start;
    const value = quoted || (namesSecret(name) && BARE_VALUE.exec(text)?.[0]);
    if (!value) continue;
    masked += text.slice(from, start) + quote + (namesSecret(name) ? MASK : maskText(quoted.slice(1, -1))) + quote;
    from = start + value.length;
  }
  return masked + text.slice(from);
}

export function maskedJson(value: unknown, indent?: number): string {
  const mask = (text: string, name = ''): string => (namesSecret(name) ? MASK : maskText(text));
  return JSON.stringify(value, masking(mask), indent);
}
