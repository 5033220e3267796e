import { BadInput, Refusal } from '../../model/errors.ts';
import type { Inbox } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { LIMITS } from '../../model/limits.ts';
import { grouped } from '../../model/numbers.ts';
import type { Row } from '../../model/session.ts';
import { DEFAULT_AGENT, normaliseId } from '../../rules/keys.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { decideSend } from '../../rules/send-policy.ts';
import { type SpawnKind, spawnKey } from '../../rules/spawn.ts';
import type { SessionFiles, SessionRef } from '../sessions/session-files.ts';
import { itemsOf } from './queueing.ts';

// The checks that the operator's sends and an agent's have in common.

export const PERMISSION = 'session.sendPolicy.requirePermission';

const LONGEST_NAME = 256;

export function assertMessage(text: string): void {
  if (text.trim() === '') throw new BadInput('empty-message', t`The message is empty.`, t`Give it some text.`);
  if (text.length <= LIMITS.messageChars) return;
  const message = t`The message is over the limit of ${grouped(LIMITS.messageChars)} characters.`;
  throw new BadInput('message-too-long', message, t`Put it in the workspace, and ask the agent to read it.`);
}

/** For whatever becomes part of a key or a label. */
export function assertName(what: string, name: string): void {
  if (name.trim() !== '' && name.length <= LONGEST_NAME && !/\p{Cc}/u.test(name)) return;
  const hint = t`Use 1 to ${LONGEST_NAME} characters, and no control characters.`;
  throw new BadInput('bad-name', t`The ${what} is empty, too long or not plain text.`, hint);
}

/** An end that still waits counts too, or a message queued behind it would bring the session back. */
export function assertNotEnded(inbox: Inbox, row: Row): void {
  const last = itemsOf(inbox).findLast(({ kind }) => kind === 'end' || kind === 'reset');
  if (last ? last.kind === 'reset' : row.terminatedAt === undefined) return;
  throw new Refusal(
    'session-ended',
    t`${inbox.key} has ended.`,
    t`Start it afresh with /new or "clawscope session new".`,
  );
}

/** Throws unless the send policy lets a message in. True if the operator has to agree first. */
export function checkSend({ key, installation }: SessionFiles, row: Row): boolean {
  const { decision, reason, setting, needsPermission } = decideSend(
    { key, row },
    installation.config.settings,
    installation.profile,
  );
  if (decision === 'allow') return needsPermission;
  const hint = setting ? t`Change ${setting} in the config.` : t`Send "/send inherit" or "/send on" to it first.`;
  throw new Refusal('send-denied', t`Sending to ${key} is denied${setting ? t` by ${setting}` : ''}: ${reason}.`, hint);
}

export function namedSession(agent: string, kind: SpawnKind, name: string, profile: Profile): SessionRef {
  assertName('name', name);
  const agentId = normaliseId(agent, DEFAULT_AGENT);
  return { agentId, key: spawnKey(agentId, kind, name, profile) };
}

/** What a spawned session's row starts with. */
export async function spawnedRow(files: SessionFiles, kind: SpawnKind, name: string, parent?: string): Promise<Row> {
  if ((await files.row()).sessionId !== undefined) {
    throw new BadInput(
      'session-exists',
      t`${files.key} exists already.`,
      t`Choose another name, or send to that session.`,
    );
  }
  const chatType = kind === 'main' ? 'direct' : kind === 'group' ? 'group' : undefined;
  return { label: name.trim(), chatType, spawnedBy: parent };
}
