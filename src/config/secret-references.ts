import fs from 'node:fs';
import path from 'node:path';
import type * as z from 'zod';
import { asFailure } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { isRecord, own, parseJson } from '../model/lenient.ts';
import { inMib, LIMITS } from '../model/limits.ts';
import { type Environment, expandHome, homeIn } from './discovery.ts';
import type { secretSchema } from './engine-schema.ts';
import type { Settings } from './schema.ts';
import { rememberSecrets } from './variables.ts';

export type Secret = z.infer<typeof secretSchema>;

/** `problem` completes a sentence that starts with the setting's name. */
interface Resolved {
  value?: string;
  problem?: string;
}

/** `${NAME}` has been replaced when the config was read, unless the variable is not set. */
const VARIABLE = /^\$([A-Z][A-Z0-9_]*)$|\$\{(\w+)\}/;

const NOT_FOLLOWED: Record<string, string> = {
  exec: t`comes from a command, and clawscope runs none`,
  store: t`is in OpenClaw's secret store, which clawscope does not open`,
};

function fromVariable(name: string, env: Environment): Resolved {
  const value = own(env, name);
  return value ? { value } : { problem: t`names the variable ${name}, which is not set here` };
}

const atPointer = (json: unknown, pointer: string): unknown =>
  pointer
    .split('/')
    .slice(1)
    .map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce(
      (value, key) =>
        isRecord(value) || Array.isArray(value) ? own(value as Record<string, unknown>, key) : undefined,
      json,
    );

function fromFile(provider: string, id: string, { secrets }: Settings, env: Environment): Resolved {
  const { source, path: written, mode } = own(secrets?.providers, provider) ?? {};
  if (source !== 'file' || !written) return { problem: t`names "${provider}", which is no file in secrets.providers` };
  const file = path.resolve(expandHome(written, homeIn(env)));
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile() || stats.size > LIMITS.configFileBytes)
      return { problem: t`is in ${file}, which is not a file of up to ${inMib(LIMITS.configFileBytes)}` };
    const text = new TextDecoder().decode(fs.readFileSync(file));
    const value = mode === 'singleValue' ? text : atPointer(parseJson(text), id);
    return typeof value === 'string' && value.trim() ? { value } : { problem: t`is not at ${id} in ${file}` };
  } catch (error) {
    return { problem: t`cannot be read: ${asFailure(error, file).message}` };
  }
}

function follow(secret: Secret, settings: Settings, env: Environment): Resolved {
  if (typeof secret === 'string') {
    const [, bare, braced] = VARIABLE.exec(secret.trim()) ?? [];
    return braced ? fromVariable(braced, {}) : bare ? fromVariable(bare, env) : { value: secret };
  }
  const { source = '', id = '', provider = settings.secrets?.defaults?.file ?? 'default' } = secret;
  if (source === 'env') return fromVariable(id, env);
  if (source === 'file') return fromFile(provider, id, settings, env);
  return { problem: own(NOT_FOLLOWED, source) ?? t`has the source "${source}", which clawscope does not know` };
}

/** A secret is text, or a reference to a variable or a file. What a reference leads to is masked from then on. */
export function resolveSecret(secret: Secret | undefined, settings: Settings, env: Environment): Resolved {
  const { value, problem } = secret === undefined ? ({} as Resolved) : follow(secret, settings, env);
  if (value && value !== secret) rememberSecrets(value.trim());
  return { value: value?.trim() || undefined, problem };
}
