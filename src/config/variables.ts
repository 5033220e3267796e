import fs from 'node:fs';
import path from 'node:path';
import { parseEnv } from 'node:util';
import { decodeFile, HOW_TO_CONVERT, NOT_UTF8 } from '../model/encoding.ts';
import type { Finding } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { isSecretName, rememberSecret } from '../model/secrets.ts';
import type { Environment } from './discovery.ts';

export const MISENCODED = 'not-utf8';
export const IGNORED_LINE = 'ignored-env-line';

/** All that clawscope itself takes from the working directory. They go only to a gateway that the config names. */
const HARMLESS_NAMES = ['OPENCLAW_GATEWAY_TOKEN', 'OPENCLAW_GATEWAY_PASSWORD'];
/** Settings that choose a server, an account, a recipient, a file or code to run. */
const STEERING_SETTINGS = [
  /^(models|auth|secrets|env|bindings|tools|commands|logging|channels)\b/,
  /^gateway\b(?!\.(auth|remote)\.(token|password)$)/,
  /^session\b(?!\.(reset|pruning|dormantAfter))/,
  /^agents\b(?!\.defaults\.(contextPruning|userTimezone|thinkingDefault))/,
];
/** What someone might expect to take effect. The rest of the file belongs to whatever else lives there. */
const OUR_NAMES = /^(OPENCLAW_|CLAWDBOT_|CLAWSCOPE_|(HTTPS?|ALL)_PROXY$|NODE_(EXTRA_CA_CERTS|TLS_|USE_ENV_PROXY))/i;
const BUILT_IN_PROVIDERS = ['anthropic', 'openai', 'ollama'];

/** `ANTHROPIC_API_KEY`, for `anthropic` and `API_KEY`. */
export const variableOf = (provider: string, suffix: string): string =>
  `${provider.toUpperCase().replace(/\W/g, '_')}_${suffix}`;

/** A value may be a list of keys, or start with a header's scheme. */
export function rememberSecrets(value: string): void {
  for (const secret of [value, ...value.replace(/^(Bearer|Basic|Token) /i, '').split(/, */)]) rememberSecret(secret);
}

function rememberSecretsOf(values: Environment): void {
  for (const [name, value] of Object.entries(values)) if (value && isSecretName(name)) rememberSecrets(value);
}

interface DotEnv {
  file: string;
  text: string;
  badLine?: number;
  values: Environment;
}

function readDotEnv(file: string): DotEnv {
  try {
    const { text: saved, badLine } = decodeFile(fs.readFileSync(file));
    const text = saved.replace(/\r\n?/g, '\n');
    // What is left of its secrets is masked all the same.
    if (badLine) rememberSecretsOf(parseEnv(text.replace(/[\0\ufffd]/g, '')) as Environment);
    return { file, text, badLine, values: parseEnv(text) as Environment };
  } catch {
    // Like OpenClaw, carry on without it: a variable that is then missing is reported where it is used.
    return { file, text: '', values: {} };
  }
}

function lineOf({ text }: DotEnv, name: string): number | undefined {
  const names = text.split('\n').map((line) => /^\s*(?:export\s+)?([^\s=]+)/.exec(line)?.[1]);
  return names.lastIndexOf(name) + 1 || undefined;
}

/**
 * The process's environment, then the state's `.env`, the config's `env` block, and the working directory's `.env`.
 * Anyone's checkout can be the working directory, so its file only fills gaps, and never one that decides where something goes.
 */
export class Variables {
  readonly env: Environment;
  readonly files: string[];
  private readonly own: DotEnv;
  private readonly stray: DotEnv;
  private readonly trusted: Environment;
  /** The names that the config uses, and whether one of the places is a steering setting. */
  private readonly used = new Map<string, boolean>();

  constructor(stateDir: string, processEnv: Environment, inConfig: Environment = {}) {
    [this.own, this.stray] = [readDotEnv(path.join(stateDir, '.env')), readDotEnv(path.resolve('.env'))];
    this.files = [this.own.file, this.stray.file];
    this.trusted = { ...inConfig, ...this.own.values, ...processEnv };
    const harmless = Object.entries(this.stray.values).filter(([name]) => HARMLESS_NAMES.includes(name));
    this.env = { ...Object.fromEntries(harmless), ...this.trusted };
    // A value that is overridden here may be the one that the gateway runs with.
    for (const values of [this.stray.values, this.own.values, processEnv]) rememberSecretsOf(values);
  }

  /** What `${name}` stands for in the dotted `setting`. */
  valueIn(setting: string, name: string): string | undefined {
    const steers = STEERING_SETTINGS.some((pattern) => pattern.test(setting));
    this.used.set(name, steers || this.used.get(name) === true);
    return this.trusted[name] ?? (steers ? undefined : this.stray.values[name]);
  }

  misencodedFiles(): Finding[] {
    const { own, stray } = this;
    return [own, ...(stray.file === own.file ? [] : [stray])].flatMap(({ file, badLine: line }): Finding | [] => {
      const message = t`It ${NOT_UTF8}, so variables in it are missed or garbled.`;
      const severity = file === own.file ? 'warning' : 'info';
      return line ? { code: MISENCODED, severity, message, fix: HOW_TO_CONVERT, file, line } : [];
    });
  }

  /** The lines of the working directory's file that would have changed something. Call it after the config is read. */
  ignoredLines(providers: readonly string[]): Finding[] {
    const { stray, own, trusted, used } = this;
    const ofProviders = [...BUILT_IN_PROVIDERS, ...providers].flatMap((provider) =>
      ['API_KEY', 'BASE_URL'].map((suffix) => variableOf(provider, suffix)),
    );
    return Object.entries(stray.values).flatMap(([name, value]): Finding | [] => {
      const isOurs = OUR_NAMES.test(name) || ofProviders.includes(name);
      if (!value || value === trusted[name] || value === own.values[name] || !(isOurs || used.has(name))) return [];
      const steers = used.get(name) || (isOurs && !HARMLESS_NAMES.includes(name));
      if (!steers && trusted[name] === undefined) return [];
      const why = steers
        ? t`a .env in the working directory never decides where anything is sent`
        : t`${trusted[name] === own.values[name] ? own.file : t`the environment`} sets it too`;
      const isReadFromOwn = used.has(name) || ofProviders.includes(name) || /^OPENCLAW_(GATEWAY|INCLUDE)_/.test(name);
      const fix = t`If you meant it, export it${isReadFromOwn ? t` or put it in ${own.file}` : ''}.`;
      const message = t`${name} is ignored: ${why}.`;
      return { code: IGNORED_LINE, severity: 'info', message, fix, file: stray.file, line: lineOf(stray, name) };
    });
  }
}
