import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { GatewayClient } from '../../gateway/client.ts';
import type { SettingChange } from '../../model/cure.ts';
import { asFailure, Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { boolean, lenient } from '../../model/lenient.ts';
import type { Target } from '../../model/session.ts';
import { namesIn } from '../../storage/files.ts';
import type { Installation } from '../../storage/installation.ts';
import { workspaceOf } from '../../storage/workspace.ts';
import { prepareConfigPatch } from '../amendments/configure.ts';

/** On every reset, it saves the end of the chat as a note in the workspace that all sessions share. */
export const MEMORY_HOOK = 'session-memory';
const ENTRY = ['hooks', 'internal', 'entries', MEMORY_HOOK];
const SWITCH = [...ENTRY, 'enabled'];

const internalSchema = z.looseObject({
  enabled: boolean,
  entries: lenient(z.record(z.string(), z.looseObject({ enabled: boolean }))),
  load: lenient(z.looseObject({ extraDirs: lenient(z.array(z.string())) })),
});
const configSchema = z.looseObject({ hooks: lenient(z.looseObject({ internal: lenient(internalSchema) })) });

interface Hooks {
  savesNote: boolean;
  /** The other hooks that are switched on by name. */
  others: string[];
  /** The change that takes back switching the memory hook off. */
  restore: SettingChange;
  /** Whether the gateway runs on the config that this was read from. */
  isApplied: boolean;
}

export async function readHooks(client: GatewayClient): Promise<Hooks> {
  const { resolved = {}, configRevisionHash, appliedConfigHash } = await client.call('config.get');
  const { enabled, entries = {}, load } = configSchema.parse(resolved).hooks?.internal ?? {};
  const named = enabled === false ? [] : Object.keys(entries).filter((name) => entries[name]?.enabled !== false);
  const entry = entries[MEMORY_HOOK];
  const loadsAll =
    (enabled === true && !(client.rules.reloadsHooks && named.length > 0)) ||
    (enabled !== false && Boolean(load?.extraDirs?.length));
  return {
    savesNote: named.includes(MEMORY_HOOK) || (loadsAll && entry === undefined),
    others: named.filter((name) => name !== MEMORY_HOOK),
    restore: entry ? { path: SWITCH, value: entry.enabled ?? null } : { path: ENTRY, value: null },
    isApplied: appliedConfigHash === configRevisionHash,
  };
}

export const hookInTheWay = (why: string): Refusal =>
  new Refusal(
    'hook-would-leak',
    t`The reset would make the ${MEMORY_HOOK} hook copy the shared chat into memory that every session reads, and ${why}.`,
    t`Set ${SWITCH.join('.')} to false, restart the gateway, and ask again.`,
  );

async function patch(client: GatewayClient, installation: Installation, change: SettingChange): Promise<void> {
  await (await prepareConfigPatch(client, installation, [change])).perform();
}

/** Does `work` while the memory hook is off. There is a `warning` if it could not be switched on again. */
export async function withoutMemoryHook<T>(
  client: GatewayClient,
  installation: Installation,
  work: () => Promise<T>,
): Promise<{ result: T; warning?: string }> {
  const { savesNote, restore } = await readHooks(client);
  const stillOff = t`The ${MEMORY_HOOK} hook is still off: set ${SWITCH.join('.')} to true.`;
  const switchOn = async (): Promise<string | undefined> =>
    savesNote
      ? patch(client, installation, restore).then(
          () => undefined,
          () => stillOff,
        )
      : undefined;
  try {
    if (savesNote) await patch(client, installation, { path: SWITCH, value: false });
    const now = await readHooks(client);
    if (now.savesNote || (savesNote && !now.isApplied)) throw hookInTheWay(t`the gateway did not switch it off`);
    return { result: await work(), warning: await switchOn() };
  } catch (error) {
    const failure = asFailure(error);
    throw Object.assign(failure, { hint: [failure.hint, await switchOn()].filter(Boolean).join(' ') });
  }
}

/** The notes that the hook has ever saved of this session. */
export function hookNotesOf(installation: Installation, { key, agentId }: Target): string[] {
  const directory = path.join(workspaceOf(installation, agentId), 'memory');
  const isOfSession = (file: string): boolean =>
    fs.statSync(file, { throwIfNoEntry: false })?.isFile() === true &&
    fs.readFileSync(file, 'utf8').split(/\r?\n/, 12).includes(`- **Session Key**: ${key}`);
  const files = installation.can.readFiles ? namesIn(directory).filter((name) => name.endsWith('.md')) : [];
  return files.map((name) => path.join(directory, name)).filter(isOfSession);
}
