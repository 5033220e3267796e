import { settingsSchema } from '../../config/schema.ts';
import { Failure } from '../../model/errors.ts';
import type { Place } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import type { Installation } from '../../storage/installation.ts';

/** These keep people apart. Elsewhere a bad value falls back to its default; here that would mix or expose chats. */
const SESSION_GUARDS = ['scope', 'dmScope', 'groupScope', 'identityLinks', 'sendPolicy', 'groupAdmins'];

function unsound(problem: string, { file, line }: Partial<Place> = {}): Failure {
  const place = file === undefined || problem.includes(file) ? '' : `${file}${line ? `:${line}` : ''}: `;
  const hint = t`Correct the config first: without it a message could reach the wrong session. "clawscope doctor" helps.`;
  return new Failure('invalid-config', place + problem, hint);
}

/** Throws if the config cannot be read, or if it is unclear where a message belongs or who may send it. */
export function assertSoundConfig({ config, inputs }: Installation): void {
  const unread = inputs.document.problems.find(({ severity }) => severity === 'error');
  if (unread) throw unsound(unread.message, unread);
  const session = Object.fromEntries(SESSION_GUARDS.map((name) => [name, config.written(`session.${name}`)]));
  const guards = { session, bindings: config.written('bindings'), tools: config.written('tools') };
  const [issue] = settingsSchema.safeParse(guards).error?.issues ?? [];
  if (!issue) return;
  const setting = issue.path.join('.');
  throw unsound(t`${setting}: ${issue.message}.`, config.locate(setting));
}
